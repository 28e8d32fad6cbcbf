"""Gibbs sampling: many chains as one array, started from states that are possible and well spread.

Unless each sweep forgets the last, a few hundred chains run for some dozens of sweeps however few
samples are asked for. Those that are not counted still show whether the counted ones can be trusted.
"""

from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from bnlang.diagnostics import ImpossibleEvidence, LimitError, QueryError, SamplingError
from bnlang.engines.runtime import Runtime
from bnlang.engines.sampling import mixing
from bnlang.engines.sampling.choice import Codes
from bnlang.engines.sampling.proposal import propose
from bnlang.engines.sampling.question import Answer, Estimate, Layout, Question
from bnlang.engines.sampling.steps import Batch, Simulation, Stream, generator
from bnlang.engines.sampling.stopping import Stopping, check_work
from bnlang.engines.sampling.sweeps import Sweep, sweep_of
from bnlang.engines.sampling.tally import counted_by_cell
from bnlang.model import numbers
from bnlang.model.query import Engine
from bnlang.model.results import Run

BURN_IN = 100
WITNESSES, FEWEST_WITNESSES = 256, 32  # chains
FEWEST_SWEEPS = 64
GROUP = 2**14  # chains in one array
COUNTERS = 2**23  # cells times chains
ROUND_WORK = 10**8  # table look-ups between two reports of progress
CALL_WORK = 2000  # look-ups that take as long as one step's calls to NumPy
START_ATTEMPTS = 32


class Group(NamedTuple):
    """Some chains, numbered from `first`, with the generator that is theirs alone."""

    first: int
    chains: Batch


class Gibbs:
    """The first `counted` of `running` chains give the samples, one each in a sweep."""

    def __init__(self, question: Question, engine: Engine, seed: int, stopping: Stopping) -> None:
        samples, self.stopping = stopping.samples, stopping
        self.question, self.engine, self.seed, self.layout = question, engine, seed, question.layout
        self.sweep, self.core = sweep_of(question.network, question.problem, engine, samples)
        self.cost, forgets = self.sweep.cost, self.sweep.forgets
        self.burn_in = engine.burn_in if engine.burn_in is not None else 0 if forgets else BURN_IN
        room = max(
            FEWEST_WITNESSES, min(COUNTERS // (1 + self.layout.size), ROUND_WORK // self.cost, 2 * GROUP)
        )
        if samples is None:
            wanted = (
                2 * GROUP if forgets and engine.error is None else min(2048, ROUND_WORK // 50 // self.cost)
            )
            wanted = max(wanted, WITNESSES)
        else:
            wanted = 1 if samples <= 10 else samples if forgets else round(samples ** (2 / 3) / 4)
        self.counted = max(1, min(engine.chains or min(wanted, room), samples or GROUP**2))
        self.running = self.counted if forgets else max(self.counted, min(WITNESSES, room))
        self.cost_of_sample = self.cost * max(self.running, CALL_WORK) // self.counted

    def start(self, runtime: Runtime) -> list[Group]:
        if not runtime.fits(self.running * (2 * len(self.question.problem.nodes) + 40 * self.layout.size)):
            raise LimitError(f"{self.running:,} chains do not fit in memory", "use fewer chains")
        check_work(self.burn_in * max(self.running, CALL_WORK), self.cost)
        network, core = self.question.network, self.core
        states = self._possible(self.sweep.jump or propose(network, core), self.running)
        if start := {n: state for n, state in (self.engine.start or {}).items() if n in core.nodes}:
            try:
                given = self._possible(
                    propose(network, core._replace(observed=core.observed | start)), self.counted
                )
            except ImpossibleEvidence:
                message = "the states in start: cannot occur together with the evidence"
                raise QueryError(message, "change them, or leave start: out") from None
            for name, column in given.items():
                states[name][: self.counted] = column
        groups = []
        for first in range(0, self.running, GROUP):
            chains = Batch(min(GROUP, self.running - first), generator(self.seed, Stream.CHAINS, first))
            chains.states = {name: column[first : first + GROUP] for name, column in states.items()}
            groups.append(Group(first, chains))
        return groups

    def _possible(self, proposal: Simulation, wanted: int) -> dict[str, Codes]:
        """States of positive probability. An approximate proposal is wider than the posterior."""
        found: list[dict[str, Codes]] = []
        total, size = 0, max(wanted, min(4096, proposal.batch_size) * proposal.approximate)
        for attempt in range(START_ATTEMPTS):
            batch = proposal.run(size, generator(self.seed, Stream.STARTS, attempt))
            possible = np.flatnonzero(batch.logs > -np.inf)[: wanted - total]
            found.append({name: column[possible] for name, column in batch.states.items()})
            if (total := total + len(possible)) == wanted:
                break
        if total < min(wanted, FEWEST_WITNESSES):
            raise SamplingError(
                f"{total} of {size * START_ATTEMPTS:,} tries gave a possible state for a chain to start from",
                "the evidence may be impossible; try importance with more samples, or an exact engine",
            )
        return {name: np.resize(np.concatenate([part[name] for part in found]), wanted) for name in found[0]}

    def rounds(self) -> Iterator[list[int | None]]:
        """Runs of sweeps. Each sweep is the number of chains counted in it, or None during burn-in."""
        longest = max(1, ROUND_WORK // (self.cost * max(self.running, CALL_WORK)))
        schedule = self._schedule(self.stopping.samples)
        for index in count():
            if not (sweeps := list(islice(schedule, min(longest, 1 + index * index)))):
                return
            yield sweeps

    def _schedule(self, samples: int | None) -> Iterator[int | None]:
        yield from (None for _ in range(self.burn_in))
        for sweep in count():
            left = self.counted if samples is None else samples - sweep * self.counted
            if left <= 0 and self._ripe(sweep):
                return
            yield max(0, min(left, self.counted))

    def _ripe(self, sweeps: int) -> bool:
        return self.sweep.forgets or sweeps >= FEWEST_SWEEPS

    def answer(self, runtime: Runtime) -> Answer:
        stopping = self.stopping
        stopping.check(cost := self.cost_of_sample)
        groups = self.start(runtime)
        self.visits = np.zeros((self.layout.size, 0 if self.sweep.forgets else self.running), np.int64)
        self.counts, self.sweeps, self.samples = np.zeros(self.layout.size), 0, 0
        for sweeps in self.rounds():
            outcomes = list(runtime.map(_advance, (self.sweep, self.layout, sweeps), groups))
            groups = [group for group, _, _ in outcomes]
            self.visits += np.hstack([visits for _, visits, _ in outcomes])
            self.counts += sum(counts for _, _, counts in outcomes)
            self.sweeps += sum(counted is not None for counted in sweeps)
            self.samples += sum(filter(None, sweeps))
            if not (self.samples and self._ripe(self.sweeps)):
                runtime.report("starting the chains", 0)
            elif stopping.reached(self.samples, cost, lambda: self._estimate()[0]):
                break
        estimate, ess = self._estimate()
        run = Run(self.samples, self.samples, ess, self.seed, stopping.note)
        return self.question.result(estimate, self.engine.name, run)

    def _estimate(self) -> tuple[Estimate, float]:
        """The estimate, and the smallest effective sample size of any cell."""
        if self.sweep.forgets:
            return mixing.shares(self.counts, self.layout, np.ones(self.layout.size), 1), float(self.samples)
        found = mixing.mixing(self.visits, self.layout)
        if (cell := found.disputed) is not None:
            raise self._disagreement(cell, found)
        # One more chain might have stayed all along where none of these has been.
        witnessed = mixing.shares(self.visits.sum(axis=1), self.layout, found.lag, self.sweeps)
        counted = mixing.shares(self.counts, self.layout, found.lag, 1)
        low, high = np.minimum(counted.low, witnessed.low), np.maximum(counted.high, witnessed.high)
        return Estimate(counted.value, low, high), max(1.0, self.samples / float(found.lag.max(initial=1)))

    def _disagreement(self, cell: int, found: mixing.Mixing) -> SamplingError:
        low, high = (numbers.show(float(averages[cell]), 2) for averages in (found.lowest, found.highest))
        remedy = "draw more samples" if self.engine.blocks else "leave out blocks: false"
        return SamplingError(
            f"the chains disagree: after {self.sweeps:,} sweeps, their estimates for "
            f"{self.question.label(cell)} range from {low} to {high}",
            f"they seldom or never pass between some states; {remedy}, or try: using importance",
        )


def _advance(shared: tuple[Sweep, Layout, Sequence[int | None]], group: Group) -> tuple[Group, Codes, Codes]:
    """The chains after some sweeps, each chain's visits to each cell, and the visits that count."""
    (sweep, layout, sweeps), chains = shared, group.chains.copy()
    visits = np.zeros((layout.size, 0 if sweep.forgets else chains.count), np.int32)
    counts, numbers = np.zeros(layout.size), np.arange(chains.count)
    for counted in sweeps:
        sweep.apply(chains)
        if counted is None:
            continue
        counts += counted_by_cell(chains.first(counted - group.first), layout.tables, [None])[0]
        for table in () if sweep.forgets else layout.tables:
            visits[table.span][chains.rows(table.names, table.sizes), numbers] += 1
    return Group(group.first, chains), visits, counts
