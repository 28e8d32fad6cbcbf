"""Other tools' network files, read and written by extension."""

from importlib import import_module
from pathlib import Path
from types import ModuleType

from bnlang import files
from bnlang.diagnostics import FileError, listing
from bnlang.formats.draft import Draft, Loaded
from bnlang.model.network import Network

__all__ = ["FORMATS", "Loaded", "read", "read_evidence", "write"]

# Each module has `write(network, notes) -> str`, and all but `bn` have `read(draft)`.
FORMATS = {
    ".bn": "bn",
    ".bif": "bif",
    ".xml": "xmlbif",
    ".xmlbif": "xmlbif",
    ".bifxml": "xmlbif",
    ".net": "hugin",
    ".oobn": "hugin",
    ".xdsl": "xdsl",
    ".uai": "uai",
    ".dne": "netica",
    ".dnet": "netica",
    ".dsc": "dsc",
}


def _module(path: Path, excluded: str) -> ModuleType:
    extension, known = files.extension(path), [other for other in FORMATS if other != excluded]
    if extension == excluded:
        raise FileError(f"{excluded} is not supported here", f"use {listing(known, 20, 'or')}")
    if extension not in known:
        hint = f"the known extensions are {listing(FORMATS, 20)}, each also with .gz"
        raise FileError(f"cannot tell the format of {path} from its extension", hint)
    return import_module(f"{__name__}.{FORMATS[extension]}")


def read(path: Path) -> Loaded:
    """The network in a file of any format but `.bn`, with notes on what was adjusted."""
    module = _module(path, excluded=".bn")
    draft = Draft(files.read_source(path))
    module.read(draft)
    return draft.finish()


def write(network: Network, path: Path) -> list[str]:
    """Save a network, and return notes on what the format could not keep as it was."""
    notes: list[str] = []
    files.write_text(path, _module(path, excluded=".oobn").write(network, notes))
    return [f"{path}: {note}" for note in notes]


def read_evidence(path: Path, network: Network) -> dict[str, int]:
    """The observed state of each variable that a UAI `.evid` file names."""
    from bnlang.formats import uai

    return uai.read_evidence(files.read_source(path), network)
