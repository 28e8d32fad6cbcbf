"""Reads in bulk a table that has one plain row for each joint state of the parents.

It only accepts. Anything unusual or wrong is left to the row-by-row checker, which has the messages.
"""

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import product

import numpy as np

from bnlang.checker.cells import SLACK
from bnlang.model import numbers
from bnlang.model.tables import Floats
from bnlang.model.variable import Variable, configurations, quote_state
from bnlang.syntax import ast

_NUMERALS = b"0123456789.,eE- \t"
_EXTREME = re.compile(r"[eE]-?[0-9]{3}")  # may not fit a float
_DIGITS = 26  # a number written longer than this says more than a float can hold


@lru_cache(maxsize=64)
def _positions(states: tuple[tuple[str, ...], ...]) -> dict[str, int]:
    labels = product(*([quote_state(state) for state in each] for each in states))
    return {label: row for row, label in enumerate(map(", ".join, labels))}


def entries(body: ast.Rows | ast.PlainRows, child: Variable, parents: Sequence[Variable]) -> Floats | None:
    if isinstance(body, ast.PlainRows) and parents:
        lines = list(filter(str.strip, body.span.text[1:-1].replace(";", "\n").split("\n")))
    else:
        lines = [] if parents else [f":{body.span.text}"]
    if len(lines) != configurations(parents):
        return None
    labels, _, cells = zip(*[line.partition(":") for line in lines], strict=True)
    positions = _positions(tuple(parent.states for parent in parents))
    rows = list(map(positions.get, map(str.strip, labels)))
    if None in rows:
        rows = [positions.get(", ".join(map(str.strip, label.split(",")))) for label in labels]
    joined, widths = ",".join(cells), {row.count(",") + 1 for row in cells}
    if None in rows or len(set(rows)) < len(rows) or joined.encode().translate(None, _NUMERALS):
        return None
    words = joined.split(",")
    if _EXTREME.search(joined.replace("E", "e")) or max(map(len, words)) > _DIGITS:
        return None
    try:
        table = np.array(list(map(float, words))).reshape(len(rows), -1)
    except ValueError:
        return None
    if widths == {1} and child.boolean:
        rest = [float(numbers.CONTEXT.subtract(1, Decimal(word))) for word in words]
        table = np.column_stack([table, rest] if child.values[0] else [rest, table])
    elif widths != {child.size}:
        return None
    if table.min() < 0 or table.max() > 1 or np.abs(table.sum(axis=1) - 1).max() > float(SLACK):
        return None
    ordered = np.empty_like(table)
    ordered[np.array(rows)] = table
    return ordered
