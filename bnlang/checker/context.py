"""What the checks of single statements share: the scope, the steps so far, and the files in play."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from bnlang.checker import formulas, options
from bnlang.checker.scope import NotYet, Scope
from bnlang.checker.state import State
from bnlang.checker.steps import Action, Change, Step
from bnlang.checker.tables import Tables
from bnlang.diagnostics import FileError, ModelError, Source, Span, placed
from bnlang.model.network import Network
from bnlang.model.query import Engine
from bnlang.syntax import ast


class Model(NamedTuple):
    """A network from another tool's file."""

    network: Network
    notes: list[str]


class Files(Protocol):
    """How the checker gets at the files that a program names."""

    def locate(self, name: str, quoted: bool, folder: Path) -> Path: ...
    def model(self, path: Path) -> Source | Model: ...
    def evidence(self, path: Path, network: Network) -> Mapping[str, int]: ...
    def samples(self, path: Path, network: Network) -> Mapping[str, Any]: ...


class Clash(ModelError):
    """A used file declares a variable that exists, so the rest of that file is not checked."""


class Context:
    def __init__(self, scope: Scope, files: Files, prompt: bool) -> None:
        self.scope, self.files, self.tables = scope, files, Tables(scope)
        self.prompt = prompt
        self.steps: list[Step] = []
        self.supposing = False
        self.uses: tuple[tuple[Path, Span], ...] = ()  # the files being used, each with its statement
        self.promised: dict[str, tuple[str, ...]] = {}  # variables that get a table at run time, with parents
        self.outputs: set[Path] = set()  # files that earlier steps will write

    @property
    def state(self) -> State:
        return self.scope.state

    def emit(self, span: Span, action: Action) -> None:
        self.steps.append(Step(span, action))

    def change(self, span: Span, method: Callable[..., None], *arguments: Any) -> None:
        """Change the checker's own state now, and the session's when the program runs."""
        with placed(span):
            method(self.scope.state, *arguments)
        self.steps.append(Step(span, Change(method, arguments)))

    def path(self, node: ast.Name) -> Path:
        if not node.text.strip() or "\0" in node.text:
            raise FileError("this is not the name of a file", 'write one such as "cases.csv"', node.span)
        return beside(node.span.source.folder, node.text)

    def settled(self, path: Path) -> Path:
        """A file to read now, unless the program has yet to write it."""
        if self.outputs and path.resolve() in self.outputs:
            raise NotYet
        return path

    def output(self, node: ast.Name | None) -> Path | None:
        if node is None:
            return None
        path, source = self.path(node), node.span.source
        if path.resolve() == Path(source.name).resolve():
            raise FileError(
                f"this would overwrite the program {source.name}", "choose another name", node.span
            )
        self.outputs.add(path.resolve())
        return path

    def engine(self, node: ast.Expression | None) -> Engine:
        if node is None:
            return Engine()
        name, chosen = options.method(self.scope, node, options.ENGINES)

        def read(path: Path) -> Mapping[str, Any]:
            return self.files.samples(self.settled(beside(node.span.source.folder, path)), self.scope.network)

        with placed(node.span):
            return options.engine(name, chosen, read)

    def name(self, node: ast.Reference) -> str:
        meant = self.scope.resolve(node)
        return formulas.name_of(self.scope, meant if isinstance(meant, ast.Name | ast.Indexed) else node)


def beside(folder: Path, name: str | Path) -> Path:
    return folder / os.path.expanduser(name)  # noqa: PTH111 (Path.expanduser fails on "~draft.csv")
