"""Runs a plan: up the tree for a total, and back down for what lies outside each leaf."""

from collections.abc import Callable, Container, Iterable, Sequence

from bnlang.engines.exact.contraction import contract
from bnlang.engines.exact.planner import UNIT, Plan
from bnlang.engines.exact.tensor import ONE, Tensor

Watch = Callable[[], None]  # told of each step done


def upward(plan: Plan, leaves: Sequence[Tensor], stored: bool, watch: Watch | None = None) -> list[Tensor]:
    """Every tensor of the plan by number. Unless they are `stored`, only the root is left at the end."""
    tensors = [*leaves, *[ONE] * (len(plan.steps) + 1)]
    rerun(plan, tensors, plan.results, stored, watch)
    return tensors


def rerun(
    plan: Plan, tensors: list[Tensor], results: Iterable[int], stored: bool = True, watch: Watch | None = None
) -> None:
    """Work out some tensors from their operands."""
    steps, leaves = plan.steps, plan.leaves
    for index in results:
        left, right, keep, maximise = steps[index - leaves]
        tensors[index] = contract(tensors[left], tensors[right], keep, maximise)
        if not stored:
            tensors[left] = tensors[right] = ONE
        if watch:
            watch()


def downward(
    plan: Plan,
    tensors: list[Tensor],
    wanted: Container[int],
    results: Sequence[int],
    top: Tensor = ONE,
    watch: Watch | None = None,
) -> dict[int, Tensor]:
    """For each `wanted` tensor, the product of `top` and all leaves outside it, summed down to its scope.

    The pass goes through `results`, which are wanted too, and uses up their operands. It is the junction
    tree's second pass, and equally the derivative of the total (Darwiche 2003). It needs no division.
    """
    scopes, steps, leaves = plan.scopes, plan.steps, plan.leaves
    outside = {plan.root: top}
    for index in reversed(results):
        left, right, _, _ = steps[index - leaves]
        above = outside.pop(index)
        if left in wanted:
            outside[left] = above if right == UNIT else contract(above, tensors[right], scopes[left])
        if right in wanted:
            outside[right] = contract(above, tensors[left], scopes[right])
        tensors[left] = tensors[right] = ONE
        if watch:
            watch()
    return outside
