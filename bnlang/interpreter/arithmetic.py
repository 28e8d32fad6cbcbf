"""Arithmetic on answers. Tables go entry by entry, and estimates carry their intervals along.

An interval goes through each operator corner by corner, so it holds however the estimates are correlated.
"""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from bnlang import limits
from bnlang.diagnostics import LimitError, QueryError, SamplingError, listing
from bnlang.model import numbers
from bnlang.model.formula import OPERATORS
from bnlang.model.numbers import Real
from bnlang.model.results import Distribution, Number, Result
from bnlang.model.variable import Variable, configurations


def entries(table: Distribution) -> list[Number]:
    if len(table) > limits.FORMULA_VALUES:
        message = f"arithmetic and comparisons take tables of up to {limits.FORMULA_VALUES:,} entries"
        raise LimitError(message, "ask for fewer variables")
    found = [Number(table.entry(row), None, table.engine, table.run) for row in range(len(table))]
    for number, bounds in zip(found, [] if table.bounds is None else table.bounds.T.tolist(), strict=False):
        if number.value is not None:
            number.bounds = numbers.scaled(bounds[0]), numbers.scaled(bounds[1]), numbers.scaled(bounds[2])
    return found


def table_of(variables: tuple[Variable, ...], cells: Sequence[Number], conditions: int = 0) -> Distribution:
    parts = np.array([(math.nan, 0) if x.value is None else numbers.split(x.value) for x in cells])
    bounds = None
    if any(cell.bounds for cell in cells):
        bounds = np.array([(x.stderr or 0, *(x.interval or [float(x)] * 2)) for x in cells]).T
    weakest = _weakest(cells)
    return Distribution(
        variables,
        parts[:, 0],
        engine=weakest.engine,
        conditions=conditions,
        exponents=parts[:, 1].astype(np.int64),
        run=weakest.run,
        bounds=bounds,
    )


def aligned(operands: Sequence[Result]) -> tuple[Distribution | None, list[tuple[Number, ...]]]:
    """The widest table among the operands, and for each of its rows the operands' entries."""
    tables = [operand for operand in operands if isinstance(operand, Distribution)]
    widest = max(tables, key=lambda table: len(table.variables), default=None)
    columns: list[Any] = [
        _spread(x, widest) if widest is not None and isinstance(x, Distribution) else [x] * len(widest or [x])
        for x in operands
    ]
    return widest, list(zip(*columns, strict=True))


def _spread(table: Distribution, widest: Distribution) -> list[Number]:
    """Rows are matched by their labels, never by their order."""
    own, cells = table.variables, entries(table)
    if own == widest.variables:
        return cells
    names = [variable.name for variable in widest.variables]
    if all(variable.name in names for variable in own):
        places = [names.index(variable.name) for variable in own]
    else:  # as in P(A) = P(B)
        places = list(range(len(names)))
    states = [[v.find(s) for s in widest.variables[p].states] for v, p in zip(own, places, strict=False)]
    if len(places) != len(own) or any(
        None in s or len(s) != v.size for v, s in zip(own, states, strict=True)
    ):
        message = f"a table over {listing(own)} does not line up with one over {listing(widest.variables)}"
        raise QueryError(message, "ask for tables over the same variables, or for single entries")
    everywhere, rows = np.arange(len(widest)), np.zeros(len(widest), np.intp)
    for variable, place, found in zip(own, places, states, strict=True):
        state = everywhere // configurations(widest.variables[place + 1 :]) % variable.size
        rows = rows * variable.size + np.array(found)[state]
    return [cells[row] for row in rows.tolist()]


def calculate(operator: str, operands: Sequence[Result]) -> Result:
    widest, rows = aligned(operands)
    cells = [_number(operator, row) for row in rows]
    return cells[0] if widest is None else table_of(widest.variables, cells, widest.conditions)


def _weakest(operands: Sequence[Number]) -> Number:
    """The operand whose run says least, which is the one to report."""
    return min(operands, key=lambda x: (x.run.ess if x.run else math.inf, x.engine is None))


def _number(operator: str, operands: Sequence[Number]) -> Number:
    weakest, values = _weakest(operands), [x.value for x in operands if x.value is not None]
    result = Number(None, None, weakest.engine, weakest.run)
    if len(values) < len(operands):
        return result
    function: Any = OPERATORS[operator]
    result.value = function(*values)
    if any(operand.bounds for operand in operands):
        wide = [x.bounds[1:] if x.bounds else (v, v) for x, v in zip(operands, values, strict=True)]
        near = [_within_stderr(x, v) for x, v in zip(operands, values, strict=True)]
        low, high = _image(operator, near)
        result.bounds = numbers.divide(numbers.subtract(high, low), 2), *_image(operator, wide)
    return result


def _within_stderr(operand: Number, value: Real) -> tuple[Real, Real]:
    if not operand.bounds:
        return value, value
    error, low, high = operand.bounds
    return max(low, numbers.subtract(value, error)), min(high, numbers.add(value, error))


def _image(operator: str, intervals: Sequence[tuple[Real, Real]]) -> tuple[Real, Real]:
    """Every operator is monotonic in each operand on either side of 0."""
    corners = [[low, high, 0] if low < 0 < high else [low, high] for low, high in intervals]
    try:
        values: list[Any] = [OPERATORS[operator](*corner) for corner in product(*corners)]
    except numbers.Undefined as error:
        message = f"the estimate's interval reaches values where this is undefined: {error.message}"
        raise SamplingError(message, "draw more samples, or try: using importance") from None
    return min(values), max(values)
