"""A proposal that has seen the evidence, from weighted mini-buckets (Liu and Ihler, 2011).

The ancestors of the evidence are eliminated within a fixed budget, and then drawn in the reverse
order; the other variables follow from their own tables. If no bucket is split, the draws come from
the posterior itself. Otherwise each split bucket weighs a draw by at most 1 (Hölder's inequality), so
the weights are bounded, and a state is left out only where it is impossible.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from bnlang.diagnostics import ImpossibleEvidence
from bnlang.engines.rewrite import Problem
from bnlang.engines.sampling import minibuckets
from bnlang.engines.sampling.factors import (
    Factor,
    divided,
    known_states,
    logarithm,
    product,
    restricted,
    shifted,
    summed,
)
from bnlang.engines.sampling.forward import unbiased
from bnlang.engines.sampling.steps import Draw, Fix, Reconcile, Simulation, Step, Weigh
from bnlang.model import graph
from bnlang.model.network import Network

RARE = 0.1  # of an even share


def ancestors(problem: Problem, names: Sequence[str]) -> list[str]:
    """Some variables and their ancestors, parents first."""
    found = set(graph.reach(names, {name: node.parents for name, node in problem.nodes.items()}))
    return [name for name in problem.nodes if name in found]


def propose(network: Network, problem: Problem, toward: Sequence[str] = ()) -> Simulation:
    """An importance sampler, which favours the rare states of the variables in `toward`."""
    known = known_states(problem)
    targets = [name for name in dict.fromkeys(toward) if name not in known]
    informed = ancestors(problem, [*problem.observed, *targets])
    sizes = {name: problem.nodes[name].size for name in informed if name not in known}
    factors = restricted(problem, informed, known)
    plan = minibuckets.plan([factor.scope for factor in factors], sizes, targets)
    backward: list[Step] = []
    for name, bucket in plan.buckets.items():
        parts = [Factor(s, product([factors[i] for i in members], s, sizes)) for s, members in bucket]
        if len(parts) > 1:
            backward.append(_split(name, parts, factors))
        elif name in targets:
            backward += reversed(list(_favouring(parts[0], 0.5 / len(targets), factors)))
        else:
            weights, top = shifted(parts[0].logs)
            draw = Draw(name, parts[0].scope[1:], np.moveaxis(weights, 0, -1))
            factors.append(Factor(draw.given, logarithm(draw.chooser.totals).reshape(top.shape) + top))
            backward.append(draw)
    log_scale = math.fsum(float(factor.logs) for factor in factors if not factor.scope)
    if log_scale == -math.inf:
        raise ImpossibleEvidence("the evidence is impossible")
    fixed = [Fix(name, state, problem.nodes[name].size) for name, state in known.items()]
    rest = [
        unbiased(network, n, node) for n, node in problem.nodes.items() if n not in sizes and n not in known
    ]
    return Simulation([*fixed, *backward[::-1], *rest], log_scale, approximate=plan.splits > 0)


def _split(name: str, parts: Sequence[Factor], factors: list[Factor]) -> Reconcile:
    """Add each part's power sum to `factors`, once the parts agree on the variables that they share."""
    power = len(parts)
    shared = [member for member in parts[0].scope if all(member in part.scope for part in parts)]
    beliefs = [
        summed(logs * power, tuple(axis for axis, member in enumerate(scope) if member not in shared))
        for scope, logs in parts
    ]
    agreed = np.mean(beliefs, axis=0)
    conditionals = []
    for (scope, logs), belief in zip(parts, beliefs, strict=True):
        matched = logs + Factor(tuple(shared), divided(agreed, belief) / power).along(scope)
        factors.append(Factor(scope[1:], summed(matched * power) / power))
        conditionals.append(Factor(scope, divided(matched, factors[-1].logs)))
    return Reconcile({name: len(parts[0].logs)}, conditionals)


def _favouring(joint: Factor, share: float, factors: list[Factor]) -> Iterator[Step]:
    """Add the sum to `factors`, and draw so that the rare states get an extra `share` between them."""
    name, given = joint.scope[0], joint.scope[1:]
    factors.append(Factor(given, summed(joint.logs)))
    logs = np.moveaxis(divided(joint.logs, factors[-1].logs), 0, -1)
    rare = np.isfinite(logs) & (logs < math.log(RARE / logs.shape[-1]))
    count = rare.sum(axis=-1, keepdims=True)
    table = np.exp(logs) * np.where(count, 1 - share, 1) + rare * share / np.maximum(count, 1)
    yield Draw(name, given, table)
    if rare.any():
        ratios = divided(logs, logarithm(table))
        yield Weigh(name, (*given, name), np.exp(ratios), ratios)
