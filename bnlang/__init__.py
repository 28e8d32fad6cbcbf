"""bnlang: a language and interpreter for discrete Bayesian networks."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bnlang.diagnostics import (
    Error,
    FileError,
    ImpossibleEvidence,
    LimitError,
    ModelError,
    ParseError,
    QueryError,
    SamplingError,
    SetupError,
    UnknownName,
)
from bnlang.model.results import Result

if TYPE_CHECKING:
    from bnlang.interpreter.python import Net, load, loads

__all__ = [
    "Error",
    "FileError",
    "ImpossibleEvidence",
    "LimitError",
    "ModelError",
    "Net",
    "ParseError",
    "QueryError",
    "Result",
    "SamplingError",
    "SetupError",
    "UnknownName",
    "load",
    "loads",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'bnlang' has no attribute {name!r}")
    return getattr(import_module("bnlang.interpreter.python"), name)


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(ipython: Any) -> None:
    """`%load_ext bnlang` gives the `%%bn` cell."""
    import_module("bnlang.repl.notebook").load_ipython_extension(ipython)


def _present(result: Result, format: str) -> str:
    from bnlang.render import present

    return present(result, format)


def _export(result: Result, path: Path) -> None:
    from bnlang.render import export

    export(result, path)


# Results can show themselves, although rendering is a layer above them.
Result.present, Result.export = _present, _export
