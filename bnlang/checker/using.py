"""Finds the model that a `use` statement names."""

from pathlib import Path

from bnlang import limits
from bnlang.checker.context import Context, Model
from bnlang.diagnostics import LimitError, ModelError, Source, Span, UnknownName, listing, placed, suggest
from bnlang.model.variable import quote, string
from bnlang.syntax import ast

_MODELLING = (
    ast.Var,
    ast.Edges,
    ast.Cpt,
    ast.Definition,
    ast.Joint,
    ast.Learn,
    ast.Cluster,
    ast.Use,
    ast.Let,
)


def open_model(context: Context, node: ast.Use) -> tuple[Path, Source | Model]:
    span, origin = node.origin.span, context.scope.resolve(node.origin)
    with placed(span):
        quoted = isinstance(origin, ast.Name) and origin.quoted
        path = context.settled(context.files.locate(context.name(node.origin), quoted, span.source.folder))
        chain = [
            Path((context.uses[0][1] if context.uses else span).source.name),
            *(p for p, _ in context.uses),
        ]
        if path.resolve() in [each.resolve() for each in chain]:
            message = f"these files use each other: {' -> '.join(each.name for each in [*chain, path])}"
            raise ModelError(message, "remove one of the use statements")
        if len(context.uses) >= limits.USE_DEPTH:
            raise LimitError(f"files may use files only {limits.USE_DEPTH} deep", "use them from one file")
        found = context.files.model(path)
        if node.network and isinstance(found, Model) and found.network.name != context.name(node.network):
            raise UnknownName(f"{path.name} holds no network of that name", f"write use {string(path.name)}")
    return path, found


def modelling(statements: ast.Statements) -> ast.Statements:
    """The statements that `use` runs."""
    kept: list[ast.Statement] = []
    for statement in statements:
        if isinstance(statement, ast.Explain):
            statement = statement.subject
        if isinstance(statement, (*_MODELLING, ast.Broken)):
            kept.append(statement)
        elif isinstance(statement, ast.For) and (body := modelling(statement.body)):
            kept.append(statement._replace(body=body))
    return tuple(kept)


def networks(statements: ast.Statements) -> dict[str | None, ast.Statements]:
    """The model of each network in a program, after the constants that come before it."""
    starts = [index for index, statement in enumerate(statements) if isinstance(statement, ast.Network)]
    found: dict[str | None, ast.Statements] = {}
    constants: ast.Statements = ()
    for start, end in zip([-1, *starts], [*starts, len(statements)], strict=True):
        own, header = modelling(statements[start + 1 : end]), statements[start] if start >= 0 else None
        if isinstance(header, ast.Network):
            name = header.name.text if isinstance(header.name, ast.Name) else header.name.span.text
            found[name] = constants + own
        elif not starts or not all(isinstance(statement, ast.Let) for statement in own):
            found[None] = own
        constants += tuple(statement for statement in own if isinstance(statement, ast.Let))
    return found


def model_of(statements: ast.Statements, name: str | None, path: Path, span: Span) -> ast.Statements:
    found = networks(statements)
    names = [each for each in found if each is not None]
    if name is None and len(found) > 1:
        message = (
            f"{path.name} holds several networks: {listing(quote(n) if n else 'a first one' for n in found)}"
        )
        raise ModelError(message, f"choose one: use {quote(names[0])} from {string(path.name)}", span)
    if name is not None and name not in found:
        hint = suggest(
            name,
            names,
            f"it holds {listing(map(quote, names))}" if names else f"write use {string(path.name)}",
        )
        raise UnknownName(f"{path.name} holds no network {quote(name)}", hint, span)
    return found[name] if name is not None else next(iter(found.values()))
