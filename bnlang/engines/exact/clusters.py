"""Multiplies small tables together ahead of time, since a call costs as much as a thousand entries."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bnlang.engines.exact.contraction import contract
from bnlang.engines.exact.factors import Factors
from bnlang.engines.exact.planner import Plan
from bnlang.engines.exact.tensor import Array, Tensor

ENTRIES = 512  # in a cluster of several tables
STATE = "\0state"  # the axis that lists each state of each owner


class Cluster(NamedTuple):
    """The product of the tables of `owners`, whose axes come last.

    `members` has a row for each state of each owner, with 1 in the owners' joint states that have it.
    """

    tensor: Tensor
    owners: tuple[str, ...]
    members: Tensor


def regions(plan: Plan) -> Iterator[list[int]]:
    """The leaves, grouped by connected parts of the tree that have few joint states in all."""
    growing = {leaf: ([leaf], plan.scopes[leaf]) for leaf in range(plan.leaves)}
    for index, step in enumerate(plan.steps, plan.leaves):
        leaves, scope = list[int](), plan.clique(step)
        for operand in step.left, step.right:
            theirs, wider = growing.pop(operand, ([], frozenset()))
            if plan.size(scope | wider) <= ENTRIES:
                leaves, scope = leaves + theirs, scope | wider
            elif theirs:
                yield theirs
        if leaves:
            growing[index] = leaves, scope
    yield from (leaves for leaves, _ in growing.values())


def cluster(factors: Factors, names: Sequence[str]) -> Cluster:
    product, *rest = (factors.tensors[name] for name in names)
    for tensor in rest:
        product = contract(product, tensor, frozenset(product.scope + tensor.scope))
    owners = tuple([name for name in names if name in factors.sizes])
    product = product.arranged([*(name for name in product.scope if name not in owners), *owners])
    shape = [factors.sizes[name] for name in owners]
    members: Array = np.zeros((sum(shape), *shape))
    row = 0
    for axis, size in enumerate(shape):
        for state in range(size):
            members[row].swapaxes(0, axis)[state] = 1
            row += 1
    return Cluster(
        product._replace(values=product.values.copy()), owners, Tensor((STATE, *owners), members, 0)
    )
