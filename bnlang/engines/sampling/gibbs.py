"""Gibbs sampling: many chains as one array, started from states that are possible and well spread.

Unless each sweep forgets the last, a few hundred chains run for some dozens of sweeps however few
samples are asked for. Those that are not counted still show whether the counted ones can be trusted.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from bnlang.diagnostics import LimitError, SamplingError
from bnlang.engines.runtime import Runtime
from bnlang.engines.sampling import mixing, starts
from bnlang.engines.sampling.choice import Codes
from bnlang.engines.sampling.proposal import propose
from bnlang.engines.sampling.question import Answer, Estimate, Layout, Question
from bnlang.engines.sampling.steps import Batch, Stream, generator
from bnlang.engines.sampling.stopping import MOST_WORK, Stopping
from bnlang.engines.sampling.sweeps import Sweep, sweep_of
from bnlang.engines.sampling.tally import counted_by_cell
from bnlang.model import numbers
from bnlang.model.query import Engine
from bnlang.model.results import Run
from bnlang.model.tables import Floats

BURN_IN = 100
WITNESSES, FEWEST_WITNESSES = 256, 32  # chains
SWEEPS, FEWEST_SWEEPS = 64, 16  # after burn-in: to judge the chains by, and when time has run out
GROUP = 2**14  # chains in one array
COUNTERS = 2**23  # cells times chains
# Work is counted in table look-ups.
SWEEP_WORK = 10**8  # the most in one sweep of all the chains
ROUND_WORK = 2 * 10**7  # between two reports of progress
CALL_WORK = 2000  # takes as long as one step's calls to NumPy


class Group(NamedTuple):
    """Some chains, numbered from `first`, with the generator that is theirs alone."""

    first: int
    chains: Batch


class Gibbs:
    """The first `counted` of `running` chains give the samples, one each in a sweep."""

    def __init__(self, question: Question, engine: Engine, seed: int, stopping: Stopping) -> None:
        self.question, self.engine, self.seed, self.stopping = question, engine, seed, stopping
        self.sweep, self.core = sweep_of(question.network, question.problem, engine, stopping.samples)
        self.layout, self.cost, forgets = question.layout, self.sweep.cost, self.sweep.forgets
        self.burn_in = 0 if forgets else BURN_IN if engine.burn_in is None else engine.burn_in
        self.given = {name: state for name, state in (engine.start or {}).items() if name in self.core.nodes}
        room = max(FEWEST_WITNESSES, min(COUNTERS // (1 + self.layout.size), SWEEP_WORK // self.cost))
        self.counted = min(self._chains(room), stopping.samples or 2**62)
        self.first_witness = self.counted if self.given else 0  # chains with one start could agree by it
        self.running = (
            self.counted if forgets else max(self.counted, self.first_witness + min(WITNESSES, room))
        )
        self.cost_of_sample = self.cost * max(self.running, CALL_WORK) // self.counted

    def _chains(self, room: int) -> int:
        """Sweeps that forget are independent, so long chains of them may as well run side by side."""
        samples, asked, forgets = self.stopping.samples, self.engine.chains, self.sweep.forgets
        if asked and (not forgets or (samples and samples <= asked * SWEEPS)):
            return asked
        if samples is None:
            many = 2 * GROUP if forgets and self.engine.error is None else min(2048, 10**6 // self.cost)
            return min(room, max(many, WITNESSES))
        return (
            1
            if samples <= 10
            else min(room, 2 * GROUP, samples if forgets else round(samples ** (2 / 3) / 4))
        )

    def start(self, runtime: Runtime) -> list[Group]:
        network, core, each = (
            self.question.network,
            self.core,
            0 if self.sweep.forgets else 40 * self.layout.size,
        )
        if not runtime.fits(self.running * (2 * len(self.question.problem.nodes) + each)):
            raise LimitError(f"{self.running:,} chains do not fit in memory", "use fewer chains")
        if self.burn_in * self.cost_of_sample * self.counted > MOST_WORK:
            raise LimitError(f"{self.burn_in:,} sweeps of burn-in would take many hours", "ask for fewer")
        states = starts.spread(self.sweep.jump or propose(network, core), self.running, self.seed)
        if self.given:
            for name, column in starts.stated(network, core, self.given, self.counted, self.seed).items():
                states[name][: self.counted] = column
        groups = []
        for first in range(0, self.running, GROUP):
            chains = Batch(min(GROUP, self.running - first), generator(self.seed, Stream.CHAINS, first))
            chains.states = {name: column[first : first + GROUP] for name, column in states.items()}
            groups.append(Group(first, chains))
        return groups

    def rounds(self) -> Iterator[list[int | None]]:
        """Runs of sweeps. Each sweep is the number of chains counted in it, or None during burn-in."""
        longest = max(1, ROUND_WORK // (self.cost_of_sample * self.counted))
        schedule = self._schedule(self.stopping.samples)
        for index in count():
            if not (sweeps := list(islice(schedule, min(longest, 1 + index * index)))):
                return
            yield sweeps

    def _schedule(self, samples: int | None) -> Iterator[int | None]:
        for sweep in range(self.burn_in):
            if self.engine.burn_in is None and self.stopping.time_used > 0.4:
                self.burn_in = sweep
                break
            yield None
        for sweep in count():
            left = self.counted if samples is None else samples - sweep * self.counted
            if left <= 0 and self._ripe(sweep):
                return
            yield max(0, min(left, self.counted))

    def _ripe(self, sweeps: int) -> bool:
        return sweeps >= (
            1 if self.sweep.forgets else SWEEPS if self.stopping.time_used < 1 else FEWEST_SWEEPS
        )

    def answer(self, runtime: Runtime) -> Answer:
        self.stopping.check(self.cost_of_sample)
        groups = self.start(runtime)
        visits = np.zeros((self.layout.size, 0 if self.sweep.forgets else self.running), np.int64)
        counts, length, samples = np.zeros(self.layout.size), 0, 0
        for sweeps in self.rounds():
            outcomes = list(runtime.map(_advance, (self.sweep, self.layout, sweeps), groups))
            groups = [outcome.group for outcome in outcomes]
            visits += np.hstack([outcome.visits for outcome in outcomes])
            counts += sum(outcome.counts for outcome in outcomes)
            length, samples = length + len(sweeps) - sweeps.count(None), samples + sum(filter(None, sweeps))
            judged = partial(self._judged, visits, counts, length)
            if self._ripe(length):
                if self.stopping.reached(samples, self.cost_of_sample, lambda: judged()[0]):  # noqa: B023
                    break
            elif self.stopping.time_used > 2:
                message = "the time ran out before the chains were long enough to judge"
                raise SamplingError(message, "allow more seconds, or try: using importance")
            else:
                runtime.report("sampling", samples / (self.stopping.samples or math.inf))
        estimate, lag = judged()
        run = Run(samples, samples, max(1.0, samples / lag), self.seed, self.stopping.note or estimate.note)
        return self.question.result(estimate, self.engine.name, run)

    def _judged(self, visits: Codes, counts: Floats, length: int) -> tuple[Estimate, float]:
        """The estimate, and the most sweeps that any cell needs for one independent sample."""
        if self.sweep.forgets:
            return mixing.shares(counts, self.layout, np.ones(self.layout.size), 1), 1
        found = mixing.mixing(visits, self.layout)
        if (cell := found.disputed) is not None:
            raise self._disagreement(cell, found, length)
        # One more chain might have stayed all along where none of these has been.
        witnessed = mixing.shares(visits[:, self.first_witness :].sum(axis=1), self.layout, found.lag, length)
        counted = mixing.shares(counts, self.layout, found.lag, 1)
        low, high = np.minimum(counted.low, witnessed.low), np.maximum(counted.high, witnessed.high)
        return Estimate(counted.value, low, high), float(found.lag.max(initial=1))

    def _disagreement(self, cell: int, found: mixing.Mixing, length: int) -> SamplingError:
        low, high = (numbers.show(float(averages[cell]), 2) for averages in (found.lowest, found.highest))
        remedy = "use fewer and longer chains" if self.engine.blocks else "leave out blocks: false"
        return SamplingError(
            f"the chains disagree: after {length:,} sweeps, their estimates for "
            f"{self.question.label(cell)} range from {low} to {high}",
            f"they seldom or never pass between some states; {remedy}, or try: using importance",
        )


class _Advance(NamedTuple):
    """The chains after some sweeps, each chain's visits to each cell, and the visits that count."""

    group: Group
    visits: Codes
    counts: Floats


def _advance(shared: tuple[Sweep, Layout, Sequence[int | None]], group: Group) -> _Advance:
    (sweep, layout, sweeps), chains = shared, group.chains.copy()
    visits = np.zeros((layout.size, 0 if sweep.forgets else chains.count), np.int32)
    counts, each = np.zeros(layout.size), np.arange(chains.count)
    for counted in sweeps:
        sweep.apply(chains)
        if counted is None:
            continue
        counts += counted_by_cell(chains.first(counted - group.first), layout.tables, [None])[0]
        for table in () if sweep.forgets else layout.tables:
            visits[table.span][chains.rows(table.names, table.sizes), each] += 1
    return _Advance(Group(group.first, chains), visits, counts)
