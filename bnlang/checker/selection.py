"""Checks syntax that picks out states of one variable: labels, causes, and the keys of lists."""

from collections.abc import Iterable

from bnlang.checker.formulas import event, formula, state_named
from bnlang.checker.scope import Scope
from bnlang.diagnostics import QueryError, placed
from bnlang.model.formula import Const, Is, Op, mentioned
from bnlang.model.tabulation import tabulate
from bnlang.model.variable import Variable
from bnlang.syntax import ast


def state(scope: Scope, subject: Variable, node: ast.Expression) -> int:
    """A fixed state of a variable."""
    if (found := state_named(scope, subject, node)) is not None:
        return found
    meant = scope.resolve(node)
    named = None if isinstance(meant, ast.Name) else formula(scope, meant, subject)
    if isinstance(named, Is) and named.variable == subject:
        return named.state
    with placed(node.span):
        word = meant.text if isinstance(meant, ast.Name) else node.span.text
        return subject.index(named.value if isinstance(named, Const) else word)


def single_variable(scope: Scope, node: ast.Expression) -> tuple[Variable, list[int]]:
    """An event on one variable, as the states in which it holds."""
    found = event(scope, node)
    if isinstance(found, Is):
        return found.variable, [found.state]
    if not isinstance(found, Op) or len(subjects := mentioned(found)) != 1:
        raise QueryError(f"{node.span.text} is not about one variable", "write it as X=x or +X", node.span)
    table = tabulate(found)
    return subjects[0], [state for state, code in enumerate(table.rows(subjects)) if table.values[code]]


def by_state(
    scope: Scope, subject: Variable, pairs: Iterable[tuple[ast.Expression, ast.Expression]]
) -> dict[int, ast.Expression]:
    """The values of `red=0.6, blue=0.4`, by state."""
    found: dict[int, ast.Expression] = {}
    for label, value in pairs:
        index = state(scope, subject, label)
        if index in found:
            raise QueryError(f"{subject.label(index)} is given twice", "keep one", label.span)
        found[index] = value
    return found
