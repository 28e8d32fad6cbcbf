"""The first draws of a seeded run, step by step.

The run's own random numbers are recorded and then replayed: on the model as written and in exact
fractions where it is small, and otherwise on the very tables that the run used.
"""

from bnlang.engines.rewrite import HELPER, Problem
from bnlang.engines.runtime import Runtime
from bnlang.engines.sampling.forward import forward, informed, unbiased
from bnlang.engines.sampling.gibbs import Gibbs
from bnlang.engines.sampling.question import Question
from bnlang.engines.sampling.replay import Blankets, Drawn, Walk, Weighed, in_textbook_order, walk
from bnlang.engines.sampling.steps import Simulation, Stream, generator
from bnlang.model.query import Engine
from bnlang.model.variable import configurations

WRITTEN_ENTRIES = 20_000


def as_written(question: Question) -> Problem:
    """The question's problem in fractions, with nothing pruned, unless that is large or would differ."""
    network, problem = question.network, question.problem
    entries = sum(configurations([table.child, *table.parents]) for table in network.tables.values())
    if entries > WRITTEN_ENTRIES or any(name.count(HELPER) > 1 for name in problem.nodes):
        return problem
    prune = len(network.tables) < len(network.variables)
    return Question(network, question.query, prune=prune, as_written=True).problem


def draws(
    question: Question, engine: Engine, simulation: Simulation, seed: int, first: int, most: int
) -> list[Walk]:
    """The first draws of a run whose first job makes `first`."""
    shown, spare = min(first, most), generator(seed, Stream.EXPLAINING)
    recorded = simulation.run(first, generator(seed, Stream.DRAWS), traced=shown).numbers
    if not informed(engine):
        network = question.network
        problem = in_textbook_order(network, as_written(question))
        simulation = forward(network, problem, question.query.evidence, engine)
    # The run skips the variables that cannot affect its answer.
    skipped = {step.name: spare.random(shown).tolist() for step in simulation.steps}
    columns = skipped | recorded
    return [
        walk(
            simulation.steps,
            {n: column[i] for n, column in columns.items()}.__getitem__,
            {},
            engine.name == "rejection",
        )
        for i in range(shown)
    ]


def sweeps(gibbs: Gibbs, runtime: Runtime, most: int) -> list[Walk]:
    """The first chain's first sweeps after burn-in."""
    chains, sweep = gibbs.start(runtime)[0].chains.copy(traced=1), gibbs.sweep
    for _ in range(gibbs.burn_in):
        sweep.apply(chains)
    nodes, network = as_written(gibbs.question).nodes, gibbs.question.network
    blankets = Blankets({name: nodes[name] for name in gibbs.core.nodes})
    followers = [unbiased(network, step.name, nodes[step.name]) for step in sweep.followers]

    def number(name: str) -> float:
        return chains.numbers[name][0]

    walks = []
    for _ in range(most):
        sweep.leap(chains)
        start = {name: int(chains.states[name][0]) for name in gibbs.core.nodes}
        states = dict(start)
        moves: list[Drawn | Weighed] = []
        for update in sweep.updates:
            update.apply(chains)
            moves.append(blankets.redraw(update.names, number, states))
        chains.after(sweep.followers)
        walks.append(Walk(moves + walk(followers, number, states).moves, states, start=start))
    return walks
