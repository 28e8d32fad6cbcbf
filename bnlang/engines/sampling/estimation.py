"""Chooses the estimator for a query."""

from collections.abc import Iterator
from contextlib import contextmanager

from bnlang.engines.runtime import Runtime
from bnlang.engines.sampling.gibbs import Gibbs
from bnlang.engines.sampling.question import Question
from bnlang.engines.sampling.refusals import naming_conflicts
from bnlang.engines.sampling.steps import seed_of
from bnlang.engines.sampling.stopping import Stopping
from bnlang.engines.sampling.weighted import Weighted
from bnlang.model.network import Network
from bnlang.model.query import Engine, Query


@contextmanager
def estimating(
    network: Network, query: Query, engine: Engine, runtime: Runtime
) -> Iterator[Gibbs | Weighted]:
    stopping, seed = Stopping(engine, runtime), seed_of(engine.seed, runtime)
    with naming_conflicts(network, query.evidence, runtime):
        yield (Gibbs if engine.name == "gibbs" else Weighted)(
            Question(network, query), engine, seed, stopping
        )
