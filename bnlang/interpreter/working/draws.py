"""Worked solutions for the samplers: the first draws one by one, and the estimate that follows."""

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import islice

from bnlang.diagnostics import SamplingError
from bnlang.engines.rewrite import HOLDS
from bnlang.engines.runtime import Runtime
from bnlang.engines.sampling import trace
from bnlang.engines.sampling.estimation import estimating
from bnlang.engines.sampling.forward import REJECTING, informed
from bnlang.engines.sampling.gibbs import Gibbs
from bnlang.engines.sampling.question import Answer, Question
from bnlang.engines.sampling.ratio import Ratio, ratio_of
from bnlang.engines.sampling.refusals import naming_conflicts
from bnlang.engines.sampling.replay import Walk, replay
from bnlang.engines.sampling.rows import Request
from bnlang.engines.sampling.steps import Simulation
from bnlang.interpreter.working import figures
from bnlang.interpreter.working.moves import Narrator, real
from bnlang.model import numbers
from bnlang.model.document import Block, Document, Grid, Heading, Paragraph
from bnlang.model.network import Network
from bnlang.model.numbers import Real
from bnlang.model.query import Engine, Evidence, Query
from bnlang.model.results import Marginals, Number
from bnlang.model.variable import row_label

MOST_DRAWS = 5  # of a seeded run, unless it makes few more
MOST_SWEEPS = 2
MOST_REPLAYED = 20
MOST_ROWS = 30

METHODS = {
    "prior": "Prior sampling draws every variable after its parents, and keeps the samples that agree with "
    "the evidence.",
    "rejection": "Rejection sampling draws each variable after its parents, and gives a sample up at its "
    "first conflict with the evidence.",
    "likelihood": "Likelihood weighting fixes the evidence and draws the other variables after their "
    "parents. A sample's weight is the probability of the evidence given its parents.",
    "importance": "Importance sampling draws from a proposal, and weighs each sample by its probability in "
    "the network over its probability in the proposal.",
    "gibbs": "Gibbs sampling fixes the evidence and draws each other variable anew, given its Markov "
    "blanket. Each whole sweep gives one sample.",
}


def explain_estimate(network: Network, query: Query, engine: Engine, runtime: Runtime) -> Document:
    if engine.columns is not None or engine.uniforms is not None:
        ratio = ratio_of(network, query, engine)
        samples = (
            _given(ratio)
            if ratio.replayed is None
            else _replayed(ratio.question, engine, *ratio.replayed[:2])
        )
        return _document([*samples, *_ratio(ratio)], engine)
    with estimating(network, query, engine, runtime) as estimator:
        total = estimator.stopping.samples
        try:
            answer = estimator.answer(runtime)
            total, ending = answer.run.samples if answer.run else total, list(_estimate(answer))
        except SamplingError as error:
            ending = [
                Heading("No estimate"),
                Paragraph(f"This run gives none, since {error.message}; {error.hint}."),
            ]
        if isinstance(estimator, Gibbs):
            return _document([*_sweeps(estimator, total, runtime), *ending], engine)
        question, simulation, seed = estimator.question, estimator.simulation, estimator.seed
        first = next(estimator.stopping.counts(simulation.batch_size))
        walks = trace.draws(question, engine, simulation, seed, first, _shown(total))
        return _document([*_draws(question, engine, simulation, seed, walks, total), *ending], engine)


def explain_sample(
    network: Network, evidence: Evidence, count: int, engine: Engine, runtime: Runtime
) -> Document:
    request = Request(network, evidence, count, engine, runtime)
    if not count:
        return _document([], engine)
    question = request.question(as_written=engine.uniforms is not None)
    if engine.uniforms is not None:
        walks, note, _ = replay(network, question.problem, evidence, engine, count)
        return _document(_replayed(question, engine, walks, note), engine)
    with naming_conflicts(network, evidence, runtime):
        if engine.name == "gibbs":
            return _document(_sweeps(request.gibbs(), count, runtime), engine)
        simulation = request.simulation(question.problem)
    first, total = next(request.counts(simulation, question.problem)), count
    rejects = engine.name in REJECTING and bool(question.problem.observed)
    walks = trace.draws(
        question, engine, simulation, request.seed, first, 2 * MOST_DRAWS if rejects else _shown(count)
    )
    if rejects:  # the count is of samples kept
        kept = [index for index, walk in enumerate(walks) if walk.weight]
        total = kept[count - 1] + 1 if len(kept) >= count else 0
        walks = walks[: total or None]
    return _document(_draws(question, engine, simulation, request.seed, walks, total or None), engine)


def _document(blocks: Iterable[Block], engine: Engine) -> Document:
    return Document([Paragraph(METHODS[engine.name or ""]), *blocks], engine=engine.name)


def _shown(total: int | None) -> int:
    return total if total and total <= 2 * MOST_DRAWS else MOST_DRAWS


def _left_out(shown: int, total: int | None) -> Iterator[Block]:
    if total is None or total > shown:
        yield Paragraph(f"The other {'' if total is None else f'{total - shown:,} '}samples are left out.")


def _walks(
    question: Question, engine: Engine, walks: Sequence[Walk], jumped: bool = False
) -> Iterator[Block]:
    narrator = Narrator(question, engine)
    for index, walk in enumerate(walks, 1):
        yield Heading(f"{'Sweep' if engine.name == 'gibbs' else 'Sample'} {index}")
        yield from narrator.sweep(walk, jumped) if engine.name == "gibbs" else narrator.draw(walk)


def _replayed(question: Question, engine: Engine, walks: list[Walk], note: str | None) -> Iterator[Block]:
    if informed(engine):
        yield Paragraph("A replay with no proposal: draws from the tables, as likelihood weighting does.")
    yield from _walks(question, engine, walks[:MOST_REPLAYED])
    yield from _left_out(MOST_REPLAYED, len(walks))
    if note:
        yield Paragraph(f"{note}.")


def _draws(
    question: Question,
    engine: Engine,
    simulation: Simulation,
    seed: int,
    walks: list[Walk],
    total: int | None,
) -> Iterator[Block]:
    if informed(engine):
        quality = "comes near" if simulation.approximate else "is"
        scale = numbers.exp(real(simulation.log_scale)) if simulation.log_scale > -math.inf else 0
        yield Paragraph(
            f"The proposal comes from eliminating the ancestors of the evidence, and {quality} the "
            "posterior, apart from any bias toward rare answers. It draws them in the reverse of that order. "
            f"Every weight below is also multiplied by {numbers.show(scale)}."
        )
    yield Paragraph(f"The random numbers come from seed {seed}.")
    yield from _walks(question, engine, walks)
    yield from _left_out(len(walks), total)


def _sweeps(gibbs: Gibbs, total: int | None, runtime: Runtime) -> Iterator[Block]:
    if gibbs.engine.blocks:
        yield Paragraph(
            "Variables tied by zeros or near-zeros are drawn together, and each sweep starts with a jump "
            "to a state that the importance sampler proposes. The textbook form is gibbs(blocks: false)."
        )
    chain = f"the first of {gibbs.counted:,} chains" if gibbs.counted > 1 else "the one chain"
    burn_in = f", after {gibbs.burn_in:,} sweeps of burn-in" * (gibbs.burn_in > 0)
    yield Paragraph(f"This is {chain}{burn_in}. The random numbers come from seed {gibbs.seed}.")
    length = -(-(total or MOST_SWEEPS * gibbs.counted) // gibbs.counted)
    walks = trace.sweeps(gibbs, runtime, length if length <= MOST_DRAWS else MOST_SWEEPS)
    yield from _walks(gibbs.question, gibbs.engine, walks, gibbs.engine.blocks)
    yield from _left_out(len(walks), total)


def _given(ratio: Ratio) -> Iterator[Block]:
    narrator, rejecting = Narrator(ratio.question, ratio.engine), ratio.engine.name in REJECTING
    rows = []
    for index, weight in enumerate(ratio.weights[:MOST_ROWS] * ratio.unit):
        states = {name: int(column[index]) for name, column in ratio.batch.states.items()}
        verdict = (
            ("kept" if weight else "rejected") if rejecting and weight in (0, 1) else figures.beside(weight)
        )
        rows.append([str(index + 1), narrator.written(states), verdict])
    yield Heading("The given samples")
    yield Grid(["sample", "states", "outcome" if rejecting else "weight"], rows)
    yield from _left_out(MOST_ROWS, ratio.batch.count)


def _ratio(ratio: Ratio) -> Iterator[Block]:
    question = ratio.question
    cells = (
        (table.start + row * table.width + column, Fraction(part), Fraction(parts.sum()))
        for table in question.layout.tables
        for row, parts in enumerate(ratio.sums(table))
        for column, part in enumerate(parts)
        if not question.has_event or column % 2 == HOLDS
    )
    rows = [
        [
            question.label(cell),
            figures.short(part),
            figures.short(whole),
            figures.beside(part / whole) if whole else "undefined",
        ]
        for cell, part, whole in islice(cells, MOST_ROWS + 1)
    ]
    unit = "samples" if ratio.engine.name in (*REJECTING, "gibbs") else "weight"
    yield Heading("Estimate")
    yield from _table(["event", unit, "out of", "ratio"], rows)


def _estimate(answer: Answer) -> Iterator[Block]:
    yield Heading("Estimate")
    if run := answer.run:
        size = f"Samples drawn: {run.samples:,}. Kept: {run.kept:,}. Effective size: {run.ess:,.0f}."
        yield Paragraph(size + (f" Note: {run.note}." if run.note else ""))
    rows = [
        [label, numbers.show(value), f"{numbers.show(low)} to {numbers.show(high)}"]
        for label, value, low, high in islice(_entries(answer), MOST_ROWS + 1)
    ]
    yield from _table(["event", "estimate", "95% interval"], rows)


def _entries(answer: Answer) -> Iterator[tuple[str, Real | float, Real | float, Real | float]]:
    if isinstance(answer, Number):
        if answer.value is not None and answer.bounds:
            yield str(answer.question), answer.value, *answer.bounds[1:]
        return
    for table in answer.values() if isinstance(answer, Marginals) else [answer]:
        for row, (low, high) in enumerate((table.interval or {}).values()):
            value = table.entry(row)
            yield row_label(table.variables, row), math.nan if value is None else value, low, high


def _table(header: list[str], rows: list[list[str]]) -> Iterator[Block]:
    yield Grid(header, rows[:MOST_ROWS])
    if len(rows) > MOST_ROWS:
        yield Paragraph("The other rows are left out.")
