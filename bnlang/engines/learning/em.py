"""Expectation-maximisation (Dempster, Laird and Rubin 1977; for networks, Lauritzen 1995).

The complete cases are counted once. Each iteration adds to them the expected counts of the others,
which the exact engine works out for a whole batch at a time.
"""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from bnlang.engines.exact.batch import Batches
from bnlang.engines.learning import starts
from bnlang.engines.learning.counts import Matrices, Tally, normalised
from bnlang.engines.learning.store import Store
from bnlang.engines.rewrite import rewrite
from bnlang.engines.runtime import Runtime
from bnlang.model.network import Network
from bnlang.model.tables import Table

ITERATIONS = 1000
TOLERANCE = 1e-10  # the gain in log-likelihood, for each case, at which to stop
RESTARTS = 5  # where the start is random
LEAST = 1e-30  # entries that head for 0 rest here, so that no case becomes impossible
NEGLIGIBLE = 1e-6  # of one case: an expected count that is no data


class Settings(NamedTuple):
    laplace: float
    iterations: int | None
    tolerance: float | None
    seed: int | None
    restarts: int | None


class Climb(NamedTuple):
    """One run. The log-likelihood is that of the tables which `counts` give; `score` adds the prior."""

    score: float
    log_likelihood: float
    counts: Matrices
    iterations: int
    converged: bool


class Fit(NamedTuple):
    """The best run, its tables, and the number of random starts."""

    best: Climb
    tables: Matrices
    random_starts: int


def fit(
    network: Network,
    tally: Tally,
    store: Store,
    hidden: Collection[str],
    settings: Settings,
    runtime: Runtime,
) -> Fit:
    """The best tables found. A parent row on which no case bears has no counts, and is uniform."""
    random, climber = np.random.default_rng(settings.seed), _Climber(network, tally, store, settings, runtime)
    tables, drawn = starts.first_tables(network, tally, hidden, random)
    runs = settings.restarts or (RESTARTS if drawn else 1)
    best = climber.climb(tables)
    for _ in range(runs - 1):
        tables |= starts.random_tables({name: tables[name] for name in drawn or tables}, random)
        best = max(best, climber.climb(tables), key=lambda climb: climb.score)
    informed = starts.rows_with_data(network, tally, (columns for columns, _ in store))
    for name, counts in best.counts.items():
        slight = (counts.sum(axis=1) < NEGLIGIBLE * store.lightest) & ~tally.counts[name].any(axis=1)
        counts[slight | ~informed[name]] = 0
    return Fit(best, climber.maximise(best.counts), runs if drawn else runs - 1)


class _Climber:
    def __init__(
        self, network: Network, tally: Tally, store: Store, settings: Settings, runtime: Runtime
    ) -> None:
        self.network, self.tally, self.store = network.copy(), tally, store
        self.settings, self.runtime = settings, runtime
        self.batches = Batches(runtime._replace(watch=None))
        self.total = store.total + next(iter(tally.counts.values())).sum()

    def climb(self, tables: Matrices) -> Climb:
        most, enough = self.settings.iterations or ITERATIONS, self.settings.tolerance or TOLERANCE
        following, _, score = self.expect(tables)
        for iteration in range(1, most + 1):
            counts, before = following, score
            following, log_likelihood, score = self.expect(self.maximise(counts))
            gain = (score - before) / self.total
            if gain <= enough:
                break
            # The gain shrinks geometrically, so its logarithm shows how far along the run is.
            self.runtime.report(
                "EM", max(iteration / most, math.log(gain) / math.log(min(enough, gain, 0.5)))
            )
        return Climb(score, log_likelihood, counts, iteration, gain <= enough)

    def maximise(self, counts: Matrices) -> Matrices:
        tables = {name: normalised(rows + self.settings.laplace) for name, rows in counts.items()}
        return {name: rows.clip(LEAST * (counts[name] > 0)) for name, rows in tables.items()}

    def expect(self, tables: Matrices) -> tuple[Matrices, float, float]:
        """The expected counts under some tables, their log-likelihood, and that with the prior."""
        counts = {name: rows.copy() for name, rows in self.tally.counts.items()}
        log_likelihood = prior = 0.0
        for name, rows in tables.items():
            self.network.set_table(Table(*self.tally.families[name], rows))
            logs = np.log(rows, np.zeros(rows.shape), where=rows > 0)
            log_likelihood += float(np.vdot(counts[name], logs))
            prior += self.settings.laplace * float(logs.sum())
        problem = rewrite(self.network, (), (), prune=False)
        for columns, weights in self.store:
            expected, logs = self.batches.counts(problem, columns, weights)
            log_likelihood += float(weights @ logs)
            for name, rows in counts.items():
                rows += expected[name].reshape(rows.shape)
        return counts, log_likelihood, log_likelihood + prior
