"""Multiplies small tables together ahead of time, since a call costs as much as a thousand entries."""

from collections.abc import Container, Iterator, Sequence
from functools import lru_cache

import numpy as np

from bnlang.engines.exact.contraction import contract
from bnlang.engines.exact.factors import Factors
from bnlang.engines.exact.planner import Plan
from bnlang.engines.exact.tensor import ONE, Array, Tensor

ENTRIES = 2048  # in a cluster of several tables
STATE = "\0state"  # the axis that lists each state of each owner
_STATES = frozenset([STATE])


class Cluster:
    """The product of some tables. Evidence on their variables, the owners, is a mask over joint states."""

    def __init__(self, factors: Factors, names: Sequence[str], shared: frozenset[str]) -> None:
        """`shared` has the variables that it has in common with other clusters."""
        product, *rest = (factors.tensors[name] for name in names)
        for tensor in rest:
            product = contract(product, tensor, frozenset(product.scope + tensor.scope))
        self.owners = owners_of(factors, names, shared)
        self.shared, self.owned = shared, frozenset(self.owners)
        axes = [*self.owners, *(name for name in product.scope if name not in self.owned)]
        axes.sort(key=lambda name: name not in shared)  # so that a message moves no entries
        product = product.arranged(axes)
        self.tensor = product._replace(values=product.values.copy())
        self.members = _members(tuple([factors.sizes[name] for name in self.owners]))

    def message(self, mask: Array | None) -> Tensor:
        """The product, summed down to the shared variables."""
        return contract(self.tensor, ONE if mask is None else Tensor(self.owners, mask, 0), self.shared)

    def joints(self, outside: Tensor, mask: Array | None, rows: slice) -> Tensor:
        """P(x, evidence) for some of the owners' states x, given the product of all other clusters."""
        members = self.members[rows] if mask is None else self.members[rows] * mask
        belief = contract(self.tensor, outside, self.owned)
        return contract(Tensor((STATE, *self.owners), members, 0), belief, _STATES)


def owners_of(factors: Factors, names: Sequence[str], shared: Container[str]) -> tuple[str, ...]:
    """Those of a cluster's variables that can vary, the shared ones first."""
    return tuple(sorted(filter(factors.sizes.__contains__, names), key=lambda name: name not in shared))


@lru_cache(maxsize=1024)
def _members(shape: tuple[int, ...]) -> Array:
    """A row for each state of each owner, with 1 in the joint states that have it."""
    members = np.zeros((sum(shape), *shape))
    states = [(axis, state) for axis, size in enumerate(shape) for state in range(size)]
    for row, (axis, state) in enumerate(states):
        members[row].swapaxes(0, axis)[state] = 1
    return members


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
