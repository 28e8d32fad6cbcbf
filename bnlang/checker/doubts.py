"""Marks the names of a statement that failed as doubtful, so that their later uses are not reported too."""

import re

from bnlang.checker.scope import Scope
from bnlang.diagnostics import closest
from bnlang.syntax import ast


def mark(scope: Scope, node: ast.Statement) -> None:
    if isinstance(node, ast.Use | ast.Learn):
        scope.lost = True
    elif isinstance(node, ast.Broken):
        words = re.findall(r'"([^"\n]*)"|(\w+\'*)', node.span.text[:10_000])
        scope.doubtful.update(quoted or plain for quoted, plain in words)
        scope.lost |= node.span.text.startswith(("use", "learn", "network"))
    for word in map(_word, _subjects(node)):
        scope.doubtful.add(word)
        if not isinstance(node, ast.Var | ast.Let) and word not in scope.network.variables:
            scope.doubtful.add(closest(word, scope.network.variables) or word)  # it may be misspelt


def _subjects(node: ast.Statement) -> tuple[ast.Reference, ...]:
    """The names that a statement declares, or gives a table."""
    if isinstance(node, ast.Var | ast.Joint):
        return node.names
    if isinstance(node, ast.Cpt | ast.Definition):
        return node.children
    return (node.name,) if isinstance(node, ast.Let | ast.Cluster) else ()


def _word(name: ast.Reference) -> str:
    if isinstance(name, ast.Indexed):
        return name.base
    return name.text if isinstance(name, ast.Name) else ""
