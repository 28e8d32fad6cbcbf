"""Answers to P(*): every variable's posterior, from two passes over one tree."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np

from bnlang.engines.exact import enumeration, jointree
from bnlang.engines.exact.conflict import impossible
from bnlang.engines.exact.contraction import contract
from bnlang.engines.exact.factors import factors_of
from bnlang.engines.exact.sums import Solver
from bnlang.engines.exact.tensor import ONE, RANGE, Ratio, Tensor, divide
from bnlang.engines.rewrite import Problem, rewrite
from bnlang.engines.runtime import Runtime
from bnlang.model.network import Network
from bnlang.model.query import Engine, Evidence, Query
from bnlang.model.results import Distribution, Marginals
from bnlang.model.variable import Variable

Reader = Callable[[Variable], Ratio]


class _Posteriors(Mapping[str, Distribution]):
    """Wraps each marginal in a result only when it is read."""

    def __init__(self, variables: dict[str, Variable], read: Reader, evidence: Evidence, engine: str) -> None:
        self.variables, self.read, self.evidence, self.engine = variables, read, evidence, engine

    def __getitem__(self, name: str) -> Distribution:
        asked = (self.variables[name],)
        mantissas, exponents = self.read(*asked)
        return Distribution(
            asked, mantissas, Query(asked, (), (), self.evidence), self.engine, exponents=exponents
        )

    def __contains__(self, name: object) -> bool:
        return name in self.variables

    def __iter__(self) -> Iterator[str]:
        return iter(self.variables)

    def __len__(self) -> int:
        return len(self.variables)


def marginals(network: Network, query: Query, engine: Engine, runtime: Runtime) -> Marginals:
    evidence, history = query.evidence, jointree.history(network, every=True)
    observed = jointree.plain(evidence, engine)
    if observed is not None and (tree := history.tree_for(network, observed, None, runtime)):
        (total, sums), homes, known = tree.joints(observed), tree.homes, tree.factors.known | observed
    else:
        problem, solver = rewrite(network, (), evidence, prune=False), Solver(runtime, engine.order)
        total, found, known = (_enumerated if engine.name == "enumeration" else _propagated)(problem, solver)
        sums, homes = list(found.values()), {name: (place, slice(None)) for place, name in enumerate(found)}
        if observed is not None:
            history.record(solver.seconds)
    if not total.values:
        raise impossible(network, evidence, runtime)
    read = partial(_read, _ratios(sums, total), homes, known)
    name = engine.name or "jointree"
    return Marginals(_Posteriors(dict(network.variables), read, evidence, name), query, name)


def _ratios(sums: list[Tensor], total: Tensor) -> list[Ratio]:
    least, exponent, below = RANGE - total.spread, total.exponent, total.values
    return [
        (np.minimum(above.values / below, 1), None)
        if above.spread < least and above.exponent == exponent
        else divide(above, total)
        for above in sums
    ]


def _read(
    ratios: list[Ratio], homes: dict[str, tuple[int, slice]], known: Mapping[str, int], variable: Variable
) -> Ratio:
    if variable.name in known:
        certain = np.zeros(variable.size)
        certain[known[variable.name]] = 1
        return certain, None
    place, rows = homes[variable.name]
    mantissas, exponents = ratios[place]
    return mantissas[rows], None if exponents is None else exponents[rows]


Sums = tuple[Tensor, dict[str, Tensor], dict[str, int]]  # the total, the marginals and the certain states


def _enumerated(problem: Problem, solver: Solver) -> Sums:
    free = enumeration.free_variables(problem)
    worlds = enumeration.joint(problem, free, solver.runtime)
    sums = {name: contract(worlds, ONE, frozenset([name])) for name in free}
    return contract(worlds, ONE, frozenset()), sums, factors_of(problem).known


def _propagated(problem: Problem, solver: Solver) -> Sums:
    factors, plan = solver.plan(factors_of(problem), runs=3)
    total, sums = solver.marginals(factors, plan)
    for name, states in factors.possible.items():
        sums[name] = sums[name].placed({name: states}, {name: problem.nodes[name].size})
    return total, sums, factors.known
