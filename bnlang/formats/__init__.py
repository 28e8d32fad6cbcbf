"""Other tools' network files, read and written by extension."""

from importlib import import_module
from pathlib import Path
from types import ModuleType

from bnlang import files
from bnlang.diagnostics import FileError, listing
from bnlang.formats.draft import Draft, Loaded
from bnlang.model.network import Network

__all__ = ["FORMATS", "Loaded", "read", "read_evidence"]

# Each module has `read(draft)` and `write(export)`.
FORMATS = {
    ".bif": "bif",
    ".uai": "uai",
}


def _module(path: Path) -> ModuleType:
    if (extension := files.extension(path)) not in FORMATS:
        hint = f"the known extensions are {listing(['.bn', *FORMATS], 20)}, each also with .gz"
        raise FileError(f"cannot tell the format of {path} from its extension", hint)
    return import_module(f"{__name__}.{FORMATS[extension]}")


def read(path: Path) -> Loaded:
    """The network in a file of any format but `.bn`, with notes on what was adjusted."""
    module = _module(path)
    draft = Draft(files.read_source(path))
    module.read(draft)
    return draft.finish()


def read_evidence(path: Path, network: Network) -> dict[str, int]:
    """The observed state of each variable that a UAI `.evid` file names."""
    from bnlang.formats import uai

    return uai.read_evidence(files.read_source(path), network)
