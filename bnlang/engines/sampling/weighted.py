"""Estimates from independent draws: prior, rejection, likelihood weighting and importance sampling."""

import math
from functools import cached_property

import numpy as np

from bnlang.diagnostics import ImpossibleEvidence, SamplingError
from bnlang.engines.rewrite import Problem
from bnlang.engines.runtime import Runtime
from bnlang.engines.sampling.factors import shifted
from bnlang.engines.sampling.forward import REJECTING, forward
from bnlang.engines.sampling.question import Answer, Estimate, Layout, Question, number
from bnlang.engines.sampling.steps import Simulation, Stream, Weigh, generator
from bnlang.engines.sampling.stopping import Stopping
from bnlang.engines.sampling.tally import Tally, tally
from bnlang.model import numbers
from bnlang.model.formula import Formula, Op
from bnlang.model.network import Network
from bnlang.model.query import Do, Engine
from bnlang.model.results import Run
from bnlang.model.tables import Floats

FIRST_DRAWS = 1024  # in a run to a given precision, and in a trial of a proposal
SCOUTS = 16_384
FEWEST_EFFECTIVE = 20  # below this and a tenth of the draws kept, the weights have collapsed
UNSEEN = math.log(2)  # an approximate proposal may give weights this much above the heaviest seen


def propose(network: Network, problem: Problem, toward: tuple[str, ...] = ()) -> Simulation:
    from bnlang.engines.sampling import proposal

    return proposal.propose(network, problem, toward)


def informed(engine: Engine) -> bool:
    return engine.name == "importance" and engine.proposal is None


def nothing_kept(network: Network, problem: Problem, engine: Engine, draws: int) -> SamplingError:
    """The error for a run with no weight at all. Evidence that is provably impossible raises instead."""
    if informed(engine) or engine.name == "gibbs":
        hint = "the evidence may be impossible; draw more samples, or let an exact engine decide"
    else:
        propose(network, problem)
        hint = "the evidence is too rare for this sampler; try: using importance"
    return SamplingError(f"none of the {draws:,} samples agrees with the evidence", hint)


class Weighted:
    """One query's sampler, and the judgement of what its draws support."""

    def __init__(self, question: Question, engine: Engine, seed: int) -> None:
        self.question, self.engine, self.seed = question, engine, seed
        self.of_evidence = self.stratified = False
        self.layout = question.layout
        if informed(engine):
            self.simulation = self._best_proposal()
        else:
            self.simulation = forward(question.network, question.problem, question.query.evidence, engine)

    def _best_proposal(self) -> Simulation:
        """One that also aims at what is asked, unless that is too hard and leaves the weights uneven."""
        network, query, problem = self.question.network, self.question.query, self.question.problem
        if query.every:
            return propose(network, problem)
        alone = not self.question.variables and all(isinstance(finding, Do) for finding in query.evidence)
        try:
            if alone:  # P(e) is the mean weight of draws given e
                evidence = (*query.evidence, *(part for event in query.events for part in _parts(event)))
                aimed = propose(
                    network, Question(network, query._replace(events=(), evidence=evidence)).problem
                )
            else:
                aimed = propose(network, problem, problem.targets)
        except ImpossibleEvidence:
            if not alone:
                raise
            aimed = Simulation([], -math.inf)
        if aimed.approximate and (even := self._evenness(aimed)) < 0.05:
            plain = propose(network, problem)
            if self._evenness(plain) > even and not (alone and self._misses_event(plain)):
                return plain
        self.of_evidence, self.stratified = alone, True
        self.layout = Layout(()) if alone else self.layout
        return aimed

    def _trial(self, simulation: Simulation, layout: Layout) -> Tally:
        return tally(simulation.run(FIRST_DRAWS, generator(self.seed, Stream.TRIAL)), layout)

    def _evenness(self, simulation: Simulation) -> float:
        return self._trial(simulation, Layout(())).ess / FIRST_DRAWS

    def _misses_event(self, simulation: Simulation) -> bool:
        return bool(np.isneginf(self._trial(simulation, self.layout).sums[:-1][self.question.shown]).all())

    def answer(self, stopping: Stopping, runtime: Runtime) -> Answer:
        simulation, cost = self.simulation, self.simulation.cost
        stopping.check(cost)
        jobs = enumerate(stopping.counts(simulation.batch_size, FIRST_DRAWS))
        total: Tally | None = None
        for part in runtime.map(
            _tally_job, (simulation, self.layout, self.seed), jobs, simulation.at_once(runtime)
        ):
            total = so_far = part if total is None else total.joined(part)
            if stopping.reached(so_far.draws, cost, lambda: self._half_width(so_far)):  # noqa: B023
                break
        estimate = self._estimate(so_far)
        notes = [stopping.note, self._note(estimate)]
        run = Run(so_far.draws, so_far.kept, so_far.ess, self.seed, "; ".join(filter(None, notes)) or None)
        if self.of_evidence:
            return number(np.ravel(estimate), self.question.query, self.engine.name, run)
        return self.question.result(estimate, self.engine.name, run)

    def _note(self, estimate: Estimate) -> str | None:
        if self.of_evidence and not self.simulation.approximate:
            return "the proposal is exact, so every sample has the same weight"
        return "no sample met the conditions of some rows" if np.isnan(estimate.value).any() else None

    def _half_width(self, total: Tally) -> float:
        return self._estimate(total).half_width

    def _estimate(self, total: Tally) -> Estimate:
        if not total.kept:
            raise nothing_kept(self.question.network, self.question.problem, self.engine, total.draws)
        missed = self._missed(total)
        if self.of_evidence:
            estimate = total.mean_weight(missed, self.simulation.log_scale)
        else:
            estimate = total.shares(self.layout, missed, self.stratified)
        if total.ess < min(FEWEST_EFFECTIVE, total.kept / 10):
            raise self._collapsed(
                f"{total.kept:,} samples count for only {numbers.show(total.ess, 2)}", estimate
            )
        if missed > total.sums[-1] and total.kept >= FEWEST_EFFECTIVE:
            raise self._collapsed(f"one rare sample could outweigh all {total.kept:,} drawn", estimate)
        return estimate

    def _collapsed(self, reason: str, estimate: Estimate) -> SamplingError:
        message = f"the weights have collapsed: {reason}"
        if informed(self.engine):
            return SamplingError(message, "draw more samples, or try gibbs or an exact engine")
        if not (self.question.variables or self.question.query.every):
            message += (
                f" (their raw ratio is {numbers.show(math.exp(estimate.value[self.question.shown][0]))})"
            )
        return SamplingError(message, "draw with the evidence in view, and no proposal: using importance")

    def _missed(self, total: Tally) -> float:
        """The logarithm of the weight that a draw not yet seen may have."""
        heaviest, mass = float(total.peaks[-1]), float(total.sums[-1])
        if self.simulation.approximate:
            return heaviest + UNSEEN
        if informed(self.engine) or self.engine.name in REJECTING:
            return -math.inf if self.of_evidence else heaviest
        ceiling = self.simulation.log_ceiling
        if ceiling < max(heaviest + UNSEEN, mass + math.log(0.05 / math.sqrt(total.ess))):
            return ceiling
        logs, shares = self._scouts
        unseen = shares[logs > heaviest + 1e-9].sum() + np.square(shares).sum()
        return ceiling if unseen >= 1 else min(ceiling, max(heaviest, mass + math.log(unseen / (1 - unseen))))

    @cached_property
    def _scouts(self) -> tuple[Floats, Floats]:
        """The weights that this sampler would give to draws from the posterior, and each draw's share.

        Even weights prove nothing: the draws that matter may be so rare that none has come up.
        """
        simulation = propose(self.question.network, self.question.problem)
        batch = simulation.run(min(SCOUTS, simulation.batch_size), generator(self.seed, Stream.SCOUTS))
        shares, _ = shifted(batch.logs)
        batch.log_weights = None
        batch.after(step for step in self.simulation.steps if isinstance(step, Weigh))
        return batch.logs, shares / shares.sum() if shares.any() else np.ones(batch.count)


def _parts(event: Formula) -> tuple[Formula, ...]:
    return event.operands if isinstance(event, Op) and event.operator == "and" else (event,)


def _tally_job(shared: tuple[Simulation, Layout, int], job: tuple[int, int]) -> Tally:
    (simulation, layout, seed), (index, count) = shared, job
    return tally(simulation.run(count, generator(seed, Stream.DRAWS, index)), layout)
