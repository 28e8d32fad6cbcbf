"""Runs a plan: up the tree for a total, and back down for the marginal of every leaf."""

from collections.abc import Callable, Container, Sequence

from bnlang.engines.exact.contraction import contract
from bnlang.engines.exact.planner import Plan
from bnlang.engines.exact.tensor import ONE, Tensor

Watch = Callable[[], None]  # told of each step done


def upward(plan: Plan, leaves: Sequence[Tensor], stored: bool, watch: Watch | None = None) -> list[Tensor]:
    """Every tensor of the plan by number. Unless they are `stored`, only the root is left at the end."""
    tensors = [*leaves, *[ONE] * (len(plan.steps) + 1)]
    for index, (left, right, keep, maximise) in enumerate(plan.steps, plan.leaves):
        tensors[index] = contract(tensors[left], tensors[right], keep, maximise)
        if not stored:
            tensors[left] = tensors[right] = ONE
        if watch:
            watch()
    return tensors


def downward(
    plan: Plan, tensors: list[Tensor], wanted: Container[int], top: Tensor = ONE, watch: Watch | None = None
) -> dict[int, Tensor]:
    """For each `wanted` leaf, the product of `top` and all other leaves, summed down to its variables.

    This is the junction tree's second pass, and equally the derivative of the total (Darwiche 2003).
    It needs no division, and uses up the stored tensors.
    """
    scopes, leaves = plan.scopes, plan.leaves
    outside = {plan.root: top}
    for index in range(plan.root, leaves - 1, -1):
        left, right, _, _ = plan.steps[index - leaves]
        above = outside.pop(index)
        for operand, sibling in (left, right), (right, left):
            if operand >= leaves or operand in wanted:
                outside[operand] = contract(above, tensors[sibling], scopes[operand])
        tensors[left] = tensors[right] = ONE
        if watch:
            watch()
    return outside
