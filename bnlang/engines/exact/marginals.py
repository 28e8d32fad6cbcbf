"""Answers to P(*): every variable's posterior, from two passes over one tree."""

from collections.abc import Iterator, Mapping

import numpy as np

from bnlang.engines.exact import enumeration
from bnlang.engines.exact.conflict import impossible
from bnlang.engines.exact.contraction import contract
from bnlang.engines.exact.factors import factors_of
from bnlang.engines.exact.sums import Solver
from bnlang.engines.exact.tensor import ONE, Tensor, divide
from bnlang.engines.rewrite import Problem, rewrite
from bnlang.engines.runtime import Runtime
from bnlang.model.network import Network
from bnlang.model.query import Engine, Query
from bnlang.model.results import Distribution, Marginals
from bnlang.model.variable import Variable

Sums = tuple[Tensor, Mapping[str, Tensor], Mapping[str, int]]  # total, marginals, and the certain states


class _Posteriors(Mapping[str, Distribution]):
    """Wraps each marginal in a result only when it is read."""

    def __init__(self, variables: dict[str, Variable], sums: Sums, query: Query, engine: str) -> None:
        self.variables, self.sums, self.query, self.engine = variables, sums, query, engine

    def __getitem__(self, name: str) -> Distribution:
        variable, (total, sums, known) = self.variables[name], self.sums
        if name in known:
            mantissas, exponents = (np.arange(variable.size) == known[name]).astype(float), None
        else:
            mantissas, exponents = divide(sums[name], total)
        question = Query((variable,), evidence=self.query.evidence)
        return Distribution((variable,), mantissas, question, self.engine, exponents=exponents)

    def __contains__(self, name: object) -> bool:
        return name in self.variables

    def __iter__(self) -> Iterator[str]:
        return iter(self.variables)

    def __len__(self) -> int:
        return len(self.variables)


def marginals(network: Network, query: Query, engine: Engine, runtime: Runtime) -> Marginals:
    problem = rewrite(network, (), query.evidence, prune=False)
    if engine.name == "enumeration":
        sums = _enumerated(problem, runtime)
    else:
        sums = _propagated(problem, Solver(runtime, engine.order))
    if not sums[0].values:
        raise impossible(network, query.evidence, runtime)
    name = engine.name or "jointree"
    return Marginals(_Posteriors(dict(network.variables), sums, query, name), query, name)


def _enumerated(problem: Problem, runtime: Runtime) -> Sums:
    free = enumeration.free_variables(problem)
    worlds = enumeration.joint(problem, free, runtime)
    sums = {name: contract(worlds, ONE, frozenset([name])) for name in free}
    return contract(worlds, ONE, frozenset()), sums, factors_of(problem).known


def _propagated(problem: Problem, solver: Solver) -> Sums:
    factors, plan = solver.plan(factors_of(problem), runs=3)
    total, sums = solver.marginals(factors, plan)
    for name, states in factors.possible.items():
        sums[name] = sums[name].placed({name: states}, {name: problem.nodes[name].size})
    return total, sums, factors.known
