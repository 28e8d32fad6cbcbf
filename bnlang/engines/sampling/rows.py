"""Rows of samples, block by block. The count is of rows, except in a replay, where it is of draws."""

import math
from collections.abc import Iterator
from itertools import count as counting
from typing import NamedTuple

import numpy as np

from bnlang.diagnostics import LimitError, QueryError, SamplingError
from bnlang.engines.rewrite import Problem, rewrite
from bnlang.engines.runtime import Runtime
from bnlang.engines.sampling.choice import Codes, code_type
from bnlang.engines.sampling.factors import shifted
from bnlang.engines.sampling.forward import REJECTING, forward
from bnlang.engines.sampling.question import Question
from bnlang.engines.sampling.steps import Simulation, Stream, generator
from bnlang.engines.sampling.stopping import HOPELESS_WORK, PRECISION_WORK, Stopping, check_work
from bnlang.engines.sampling.weighted import FIRST_DRAWS, informed, nothing_kept, propose
from bnlang.model import numbers
from bnlang.model.network import Network
from bnlang.model.query import Engine, Evidence, Query, echo
from bnlang.model.results import Run, Samples
from bnlang.model.tables import Floats

WEIGHING = ("likelihood", "importance")


class Block(NamedTuple):
    """Some rows, as a column for each variable, and the draws that they took."""

    columns: list[Codes]
    rows: int
    draws: int
    log_weights: Floats | None = None
    note: str | None = None


class Order(NamedTuple):
    """A request for rows."""

    network: Network
    evidence: Evidence
    wanted: int
    engine: Engine
    seed: int | None

    def __str__(self) -> str:
        return f"sample {self.wanted}" + (f" given {echo(self.evidence)}" if self.evidence else "")

    def problem(self, as_written: bool = False) -> Problem:
        return rewrite(self.network, (), self.evidence, prune=False, as_written=as_written)

    def simulation(self, problem: Problem) -> Simulation:
        if informed(self.engine):
            return propose(self.network, problem)
        return forward(self.network, problem, self.evidence, self.engine)

    def counts(self, simulation: Simulation, problem: Problem) -> Iterator[int]:
        """The draws in each job."""
        most = simulation.batch_size
        if self.engine.name in REJECTING and problem.observed:
            return (min(most, max(self.wanted, FIRST_DRAWS) << min(job, 32)) for job in counting())
        return (min(most, self.wanted - done) for done in range(0, self.wanted, most))


def blocks(order: Order, runtime: Runtime) -> Iterator[Samples]:
    """Each block's `run` covers all the blocks so far."""
    _check_options(order)
    variables, engine = list(order.network.variables.values()), order.engine
    draws, rows, kept, sums = 0, 0, 0, np.full(2, -np.inf)
    for block in _source(order, runtime):
        draws, rows, logs = draws + block.draws, rows + block.rows, block.log_weights
        kept += block.rows if logs is None else int(np.count_nonzero(logs > -np.inf))
        if logs is not None and kept:
            weights, top = shifted(logs)
            if top > -np.inf:
                sums = np.logaddexp(
                    sums, np.log([weights.sum(), np.square(weights).sum()]) + np.array([top, 2 * top])
                )
        ess = float(kept) if logs is None or not kept else round(math.exp(2 * sums[0] - sums[1]), 4)
        runtime.report("sampling", rows / max(order.wanted, 1))
        run = Run(draws, kept, ess, order.seed, block.note)
        yield Samples(variables, block.columns, str(order), engine.name or "", run, logs)


def gathered(order: Order, runtime: Runtime) -> Samples:
    variables = list(order.network.variables.values())
    kinds = [code_type(variable.size) for variable in variables]
    size = order.wanted * (sum(kind.itemsize for kind in kinds) + 16 * (order.engine.name in WEIGHING))
    if not runtime.fits(size):
        message = f"these samples need {numbers.show(size / 2**30, 2)} GB, which is over the memory limit"
        raise LimitError(message, 'draw fewer, or write them to a file as they come: sample N to "x.csv"')
    store = {kind: iter(np.empty((kinds.count(kind), order.wanted), kind)) for kind in set(kinds)}
    columns, logs, done = [next(store[kind]) for kind in kinds], [], 0
    for block in blocks(order, runtime):
        rows = len(next(iter(block.values()), ()))
        for column, part in zip(columns, block.values(), strict=True):
            column[done : done + rows] = part
        logs += [] if block.log_weights is None else [block.log_weights]
        done += rows
    columns = [column[:done] for column in columns]
    return Samples(
        variables,
        columns,
        block.question,
        block.engine or "",
        block.run,
        np.concatenate(logs) if logs else None,
    )


def _check_options(order: Order) -> None:
    engine = order.engine
    for option, value in ("error", engine.error), ("seconds", engine.seconds), ("from", engine.columns):
        if value is not None:
            raise QueryError(f"{option}: is for estimates, not for rows of samples", "leave it out")
    if engine.samples not in (None, order.wanted):
        message = f"this asks for {order.wanted:,} samples and also for {engine.samples:,}"
        raise QueryError(message, "leave out samples:")


def _source(order: Order, runtime: Runtime) -> Iterator[Block]:
    if not order.wanted:
        return iter([Block([np.zeros(0, code_type(v.size)) for v in order.network.variables.values()], 0, 0)])
    if order.engine.uniforms is not None:
        return iter([_replayed(order)])
    return _chained(order, runtime) if order.engine.name == "gibbs" else _independent(order, runtime)


def _replayed(order: Order) -> Block:
    from bnlang.engines.sampling.ratio import exact_logs
    from bnlang.engines.sampling.replay import replay

    problem, weighing = order.problem(as_written=True), order.engine.name in WEIGHING
    walks, note, _ = replay(order.network, problem, order.evidence, order.engine, order.wanted)
    kept = [walk for walk in walks if weighing or walk.weight]
    variables = order.network.variables.values()
    columns = [np.array([walk.states[v.name] for walk in kept], code_type(v.size)) for v in variables]
    logs = exact_logs([walk.weight * problem.scale for walk in kept]) if weighing else None
    return Block(columns, len(kept), len(walks), logs, note)


def _independent(order: Order, runtime: Runtime) -> Iterator[Block]:
    problem = order.problem()
    simulation, weighing = order.simulation(problem), order.engine.name in WEIGHING
    check_work(order.wanted, cost := simulation.cost)
    log_scale = simulation.log_scale + float(numbers.log(problem.scale))
    shared = (simulation, tuple(order.network.variables), order.seed or 0, weighing)
    rows = draws = 0
    for columns, logs, positions, count in runtime.map(
        _rows_job, shared, enumerate(order.counts(simulation, problem)), simulation.at_once(runtime)
    ):
        taken = min(count if positions is None else len(positions), order.wanted - rows)
        if not draws and not (taken if logs is None else np.isfinite(logs).any()):
            propose(order.network, problem)  # which refuses evidence that it proves impossible
        rows += taken
        if positions is not None and rows == order.wanted:
            columns, count = [column[:taken] for column in columns], int(positions[taken - 1]) + 1
        draws += count
        yield Block(columns, taken, count, None if logs is None else logs + log_scale)
        if rows == order.wanted:
            return
        if positions is not None and draws * cost > HOPELESS_WORK:
            _check_acceptance(order, problem, rows, draws, cost)


def _check_acceptance(order: Order, problem: Problem, rows: int, draws: int, cost: int) -> None:
    if not rows:
        raise nothing_kept(order.network, problem, order.engine, draws)
    if order.wanted / rows * draws * cost > PRECISION_WORK and rows < draws / 100:
        raise SamplingError(
            f"only {rows:,} of {draws:,} samples agree with the evidence: too few to go on",
            f"leave out using {order.engine.name} to draw from the exact posterior, or try: using importance",
        )


def _rows_job(
    shared: tuple[Simulation, tuple[str, ...], int, bool], job: tuple[int, int]
) -> tuple[list[Codes], Floats | None, Codes | None, int]:
    """Columns, their weights, their positions among the draws if some were rejected, and the draws."""
    (simulation, names, seed, weighing), (index, count) = shared, job
    batch = simulation.run(count, generator(seed, Stream.DRAWS, index))
    if weighing or batch.log_weights is None:
        return [batch.states[name] for name in names], batch.logs if weighing else None, None, count
    positions = np.flatnonzero(batch.log_weights == 0)
    return [batch.states[name].take(positions) for name in names], None, positions, count


def _chained(order: Order, runtime: Runtime) -> Iterator[Block]:
    """A row from each chain, sweep after sweep."""
    from bnlang.engines.sampling.gibbs import Gibbs

    question = Question(order.network, Query(evidence=order.evidence, every=True))
    gibbs = Gibbs(question, order.engine, order.seed or 0, order.wanted)
    check_work(order.wanted, gibbs.cost_of_sample)
    groups, note = gibbs.start(runtime), None
    if not gibbs.sweep.forgets:
        note = f"successive samples of a chain are correlated; there are {gibbs.counted:,} chains, in turn"
        trial = Engine("gibbs", samples=1, blocks=order.engine.blocks)
        try:
            Gibbs(question, trial, gibbs.seed, 1).answer(Stopping(trial, runtime), runtime)
        except SamplingError as error:
            note = f"these may not follow the posterior, since {error.message}"
    for sweeps in gibbs.rounds(order.wanted):
        parts = []
        for counted in sweeps:
            if counted == 0:
                break
            for first, chains in groups:
                gibbs.sweep.apply(chains)
                parts += [] if counted is None else [dict(chains.first(counted - first).states)]
        if rows := sum(filter(None, sweeps)):
            columns = [np.concatenate([part[name] for part in parts]) for name in order.network.variables]
            yield Block(columns, rows, rows, note=note)
