"""A proposal for each answer to a small question, on a network too wide for an exact proposal.

Mini-buckets are tuned to the likely states, so one proposal may draw a rare answer often and yet miss the
likeliest ways in which it comes about. A proposal that takes the answer as evidence is tuned to those.
"""

import math
from contextlib import suppress

import numpy as np

from bnlang.diagnostics import ImpossibleEvidence
from bnlang.engines.sampling.factors import entries, known_states
from bnlang.engines.sampling.proposal import TRIAL_DRAWS, evenness, propose
from bnlang.engines.sampling.question import Question
from bnlang.engines.sampling.steps import Simulation, Stream, generator
from bnlang.engines.sampling.tally import tally

MOST_STRATA = 4
RARE = math.log(0.01)
USABLE = 0.005  # the least effective share of a stratum's draws


def strata(question: Question, aimed: Simulation) -> list[Simulation]:
    """One for each possible answer; or none, if no answer is rare or they would do no better than `aimed`."""
    problem, known = question.problem, known_states(question.problem)
    sizes = {name: problem.nodes[name].size for name in problem.targets if name not in known}
    if not 1 < (count := entries(sizes, sizes)) <= MOST_STRATA:
        return []
    sums = tally(aimed.run(TRIAL_DRAWS, generator(0, Stream.TRIAL)), question.layout).sums
    if sums.min() > sums[-1] + RARE:
        return []
    found = []
    for states in np.ndindex(*sizes.values()):
        given = problem._replace(observed=problem.observed | dict(zip(sizes, states, strict=True)))
        with suppress(ImpossibleEvidence):
            found.append(propose(question, given, sharers=count))
            if evenness(found[-1]) < USABLE:
                return []
    approximate = any(stratum.approximate for stratum in found)
    return [stratum._replace(approximate=approximate) for stratum in found]
