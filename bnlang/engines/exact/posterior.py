"""Answers to P(...): a number or a table."""

from collections.abc import Sequence

import numpy as np

from bnlang.engines.exact import enumeration
from bnlang.engines.exact.conflict import impossible
from bnlang.engines.exact.contraction import contract
from bnlang.engines.exact.factors import connected, factors_of
from bnlang.engines.exact.slicing import check_result
from bnlang.engines.exact.sums import Solver
from bnlang.engines.exact.tensor import ONE, Array, Tensor, divide
from bnlang.engines.rewrite import rewrite
from bnlang.engines.runtime import Runtime
from bnlang.model import numbers
from bnlang.model.formula import Is
from bnlang.model.network import Network
from bnlang.model.query import Do, Engine, Evidence, Query
from bnlang.model.results import Distribution, Number
from bnlang.model.variable import Variable, configurations

ENTRY_BYTES = 48  # for each entry of a result, while it is worked out


def joint(
    network: Network,
    variables: Sequence[Variable],
    evidence: Evidence,
    engine: Engine,
    runtime: Runtime,
    relative: bool = False,
) -> Tensor:
    """P(variables, evidence) over those that can vary; if `relative`, only up to a positive factor."""
    problem = rewrite(network, variables, evidence)
    keep = tuple({v.name: None for v in variables if v.size > 1 and v.name not in problem.observed})
    if engine.name == "enumeration":
        total = enumeration.joint(problem, keep, runtime)
    else:
        factors = factors_of(problem)
        if relative and any(
            not problem.observed.keys().isdisjoint(n.parents) for n in problem.nodes.values()
        ):
            factors = connected(factors, keep)
        total = Solver(runtime, engine.order).total(factors, keep)
    for name, size in {v.name: v.size for v in variables if v.size > 1 and v.name not in keep}.items():
        certain = Tensor((name,), np.arange(size) == problem.observed[name], 0)
        total = contract(total, certain, frozenset([*total.scope, name]))
    return total


def sum_to(tensor: Tensor, variables: Sequence[Variable]) -> Tensor:
    return contract(tensor, ONE, frozenset([variable.name for variable in variables]))


def probability(network: Network, query: Query, engine: Engine, runtime: Runtime) -> Number | Distribution:
    """P(targets, events | conditions, evidence), as the ratio of two sums."""
    targets, events, conditions, evidence, _ = query
    variables = (*conditions, *targets)
    check_result("the table", configurations(variables), ENTRY_BYTES, "ask about fewer variables", runtime)
    given = any(not isinstance(finding, Do) for finding in evidence)
    if not events:
        above = joint(network, variables, evidence, engine, runtime, relative=True)
        below = sum_to(above, conditions)
    elif (
        given and len(events) == 1 and isinstance(event := events[0], Is) and event.variable not in variables
    ):
        above = joint(network, (*variables, event.variable), evidence, engine, runtime, relative=True)
        above, below = above.given({event.variable.name: event.state}), sum_to(above, conditions)
    else:
        above = joint(network, variables, (*evidence, *events), engine, runtime)
        below = joint(network, conditions, evidence, engine, runtime) if given or conditions else ONE
    if not np.count_nonzero(below.values):
        raise impossible(network, evidence, runtime)
    mantissas, exponents = _table(above, below, variables, len(conditions))
    name = engine.name or "elimination"
    if not variables:
        return Number(numbers.scaled(mantissas[0], 0 if exponents is None else exponents[0]), query, name)
    return Distribution(variables, mantissas, query, name, conditions=len(conditions), exponents=exponents)


def _table(
    above: Tensor, below: Tensor, variables: Sequence[Variable], conditions: int
) -> tuple[Array, Array | None]:
    """The ratio, flat, with an axis for each of `variables`. A repeated variable must agree with itself."""
    axes: list[str] = []
    for place, variable in enumerate(variables):
        name = variable.name
        if variable.size > 1 and name in axes:
            same = Tensor((name, twin := f"{name}\0twin{place}"), np.eye(variable.size), 0)
            above, name = contract(above, same, frozenset([*above.scope, twin])), twin
            below = contract(below, same, frozenset([*below.scope, twin])) if place < conditions else below
        if variable.size > 1:
            axes.append(name)
    mantissas, exponents = divide(above.arranged(axes), below)
    return mantissas.ravel(), None if exponents is None else exponents.ravel()
