"""The five samplers: estimates with honest intervals, and rows of samples.

Each part is imported when it is first needed. That keeps start-up quick, and lets the exact engines
use `choice` while the importance sampler uses their orderings.
"""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bnlang.engines.runtime import Runtime
from bnlang.model.network import Network
from bnlang.model.query import Engine, Evidence, Query
from bnlang.model.results import Distribution, Marginals, Number, Samples

if TYPE_CHECKING:
    from bnlang.engines.sampling.rows import Order


def seed_of(engine: Engine, runtime: Runtime) -> int:
    """The engine's seed, or else the runtime's, or else a fresh one."""
    given = runtime.seed if engine.seed is None else engine.seed
    return int.from_bytes(os.urandom(4)) // 4 if given is None else given


def answer(
    network: Network, query: Query, engine: Engine, runtime: Runtime
) -> Number | Distribution | Marginals:
    """An estimate with its interval. Replays and given samples give the textbook ratio."""
    from bnlang.engines.sampling.question import Question
    from bnlang.engines.sampling.stopping import Stopping

    if engine.columns is not None or engine.uniforms is not None:
        from bnlang.engines.sampling import ratio

        return ratio.answer(network, query, engine)
    stopping, seed = Stopping(engine, runtime), seed_of(engine, runtime)
    if engine.name == "gibbs":
        from bnlang.engines.sampling.gibbs import Gibbs

        return Gibbs(Question(network, query), engine, seed, stopping.samples).answer(stopping, runtime)
    from bnlang.engines.sampling.weighted import Weighted

    return Weighted(Question(network, query), engine, seed).answer(stopping, runtime)


def draw(network: Network, evidence: Evidence, count: int, engine: Engine, runtime: Runtime) -> Samples:
    """`count` rows. A replay makes `count` draws, and leaves out those that it rejects."""
    from bnlang.engines.sampling import rows

    return rows.gathered(order_of(network, evidence, count, engine, runtime), runtime)


def draw_blocks(
    network: Network, evidence: Evidence, count: int, engine: Engine, runtime: Runtime
) -> Iterator[Samples]:
    """The rows of `draw`, in at least one block. The last block's `run` describes the whole."""
    from bnlang.engines.sampling import rows

    return rows.blocks(order_of(network, evidence, count, engine, runtime), runtime)


def order_of(network: Network, evidence: Evidence, count: int, engine: Engine, runtime: Runtime) -> "Order":
    from bnlang.engines.sampling.rows import Order

    return Order(
        network, evidence, count, engine, seed_of(engine, runtime) if engine.uniforms is None else None
    )
