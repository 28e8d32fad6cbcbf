"""Checks the labels of a table's rows, and settles which row governs each joint state of the parents."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnlang.checker import formulas, selection
from bnlang.checker.scope import Scope, gather
from bnlang.diagnostics import ModelError, Span, counted, listing, placed, raise_any
from bnlang.model.variable import Variable, configurations, quote_state, row_label
from bnlang.syntax import ast


class Pattern(NamedTuple):
    """The states that a row matches, for each parent."""

    states: tuple[frozenset[int], ...]
    span: Span

    def within(self, other: "Pattern") -> bool:
        return all(map(frozenset.issubset, self.states, other.states))

    def rows(self, parents: Sequence[Variable]) -> NDArray[np.intp]:
        """The rows of the full table that it matches."""
        rows = [0] if all(len(states) == 1 for states in self.states) else np.zeros(1, np.intp)
        for parent, states in zip(parents, self.states, strict=True):
            if isinstance(rows, list):
                rows = [rows[0] * parent.size + min(states)]
            else:
                rows = np.add.outer(rows * parent.size, sorted(states)).ravel()
        return np.asarray(rows, np.intp)

    def spelt(self, parents: Sequence[Variable]) -> str:
        words = []
        for parent, states in zip(parents, self.states, strict=True):
            names = ", ".join(quote_state(parent.states[state]) for state in sorted(states))
            if len(states) == parent.size:
                words.append("_")
            else:
                words.append(names if len(states) == 1 else f"[{names}]")
        return ", ".join(words) or "_"


def pattern(scope: Scope, parents: Sequence[Variable], row: ast.Row) -> Pattern:
    span = row.labels[0].span.to(row.labels[-1].span) if row.labels else row.span
    items = [x for node in row.labels for x in ([node] if _is_set(node) else formulas.expand(scope, [node]))]
    found: dict[int, frozenset[int]] = {}
    placed_by_order = False
    if len(items) > max(len(parents), 1):
        raise _wrong_count(parents, len(items), span)
    for position, item in enumerate(items):
        if ast.is_blank(item):
            continue

        with placed(item.span):
            states = _states(scope, parents[position], item)
            placed_by_order |= states is not None
            if states is None:
                variable, states = selection.single_variable(scope, item)
                if variable not in parents:
                    raise ModelError(
                        f"{variable} is not a parent here", f"the parents are {listing(parents)}"
                    )
                position = parents.index(variable)
            if position in found:
                hint = f"name each label's variable, or put them in the order {listing(parents)}"
                raise ModelError(f"this row has two labels for {parents[position]}", hint)
            found[position] = frozenset(states)
    if len(items) < len(parents) and (placed_by_order or (len(items) > 1 and not found)):
        raise _wrong_count(parents, len(items), span)
    return Pattern(tuple(found[i] if i in found else _all(p.size) for i, p in enumerate(parents)), span)


@lru_cache(maxsize=64)
def _all(size: int) -> frozenset[int]:
    return frozenset(range(size))


def _is_set(node: ast.Expression) -> bool:
    return isinstance(node, ast.List | ast.Range)


def _wrong_count(parents: Sequence[Variable], count: int, span: Span) -> ModelError:
    hint = f"give one for each of {listing(parents)}; `_` matches any state" if parents else "remove them"
    return ModelError(f"this row has {counted(count, 'label')}, not {len(parents)}", hint, span)


def _states(scope: Scope, parent: Variable, node: ast.Expression) -> list[int] | None:
    """The states of a label that goes by its position; None for one that names its variable."""
    if (state := formulas.state_named(scope, parent, node)) is not None:
        return [state]
    meant = scope.resolve(node)
    if _is_set(meant) and not (isinstance(meant, ast.Range) and isinstance(meant.low, ast.Operation)):
        return gather(lambda item: selection.state(scope, parent, item), formulas.members(scope, meant))
    if named := formulas.variable_named(scope, node):
        raise ModelError(f"the label {named} names no state", f"write {named.label(0)}, or `_` for any state")
    if isinstance(meant, ast.Name):
        lowered = [v for v, _ in scope.readings(meant.text) if meant.text not in v.positions]
        return None if lowered else [selection.state(scope, parent, node)]
    names = (
        x for x in ast.walk(meant) if isinstance(x, ast.Name | ast.Indexed) and scope.constant(x) is None
    )
    return None if any(names) else [selection.state(scope, parent, node)]


def govern(
    name: str, parents: Sequence[Variable], patterns: Sequence[Pattern], span: Span
) -> list[NDArray[np.intp]]:
    """For each pattern, the rows of the full table that it matches and no more specific one does."""
    first: dict[tuple[frozenset[int], ...], Pattern] = {}
    errors = []
    for each in patterns:
        if (earlier := first.setdefault(each.states, each)) is not each:
            message = f"the table of {name} has the row {each.span.text} twice"
            errors.append(
                ModelError(message, f"the first is on line {earlier.span.line}; keep one", each.span)
            )
    raise_any(errors)

    matched = [each.rows(parents) for each in patterns]
    owner = np.full(configurations(parents), -1, np.int32)
    for index in sorted(range(len(patterns)), key=lambda i: -len(matched[i])):
        owner[matched[index]] = index
    governed = []
    for each, rows in zip(patterns, matched, strict=True):
        if len(rows) > 1:
            rows = _not_overridden(each, rows, owner[rows], patterns, matched)
        if not len(rows):
            message = f"the row {each.span.text} of {name} is never used"
            errors.append(ModelError(message, "other rows cover all that it matches; remove it", each.span))
        governed.append(rows)
    if len(missing := np.flatnonzero(owner < 0)):
        rows_named = [f"({row_label(parents, row)})" for row in missing[:6].tolist()]
        rows_named += [f"{len(missing) - 6:,} more"] * (len(missing) > 6)
        hint = "add the missing rows, or a row `_:` for all the rest"
        errors.append(ModelError(f"the table of {name} has no row for {listing(rows_named)}", hint, span))
    raise_any(errors)
    return governed


def _not_overridden(
    each: Pattern,
    rows: NDArray[np.intp],
    owners: NDArray[np.int32],
    patterns: Sequence[Pattern],
    matched: Sequence[NDArray[np.intp]],
) -> NDArray[np.intp]:
    others = [index for index in np.unique(owners).tolist() if patterns[index] is not each]
    inner = [index for index in others if patterns[index].within(each)]
    if len(inner) == len(others):
        return rows[~np.isin(owners, inner)]
    # A row that only overlaps this one may be hiding one that lies inside it.
    covered = [
        r for other, r in zip(patterns, matched, strict=True) if other is not each and other.within(each)
    ]
    return np.setdiff1d(rows, np.concatenate([rows[:0], *covered]))
