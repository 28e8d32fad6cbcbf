"""Groups the axes of two arrays so that contracting them is a stack of matrix products.

Variables that both have are the stack if they are kept, and the inner axis if not. The others are the
rows and the columns. Moving entries costs as much as multiplying them, so large arrays are disturbed
as little as may be.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple, TypeAlias

import numpy as np

from bnlang.engines.exact.tensor import Array, Tensor

Names: TypeAlias = tuple[str, ...]
Shape: TypeAlias = tuple[int, ...]
Kernel: TypeAlias = Callable[[Array, Array], Array]
Lone: TypeAlias = tuple[Tensor, frozenset[str]]  # ones to contract with, and what that leaves

LARGE = 2048  # entries, from which the order within a group matters
PIECE = 2**16  # entries of a joint table that are built at once, where matrix products cannot serve


class Layout(NamedTuple):
    """How to turn and group the axes of two arrays for `kernel`, and the axes of its result."""

    left_axes: Shape
    left_shape: Shape
    right_axes: Shape
    right_shape: Shape
    kernel: Kernel
    scope: Names
    shape: Shape
    growth: float  # log2 of the terms in each sum
    lone: tuple[Lone | None, Lone | None] | None  # for variables to eliminate that only one side has

    def operands(self, left: Array, right: Array) -> tuple[Array, Array]:
        return (
            left.transpose(self.left_axes).reshape(self.left_shape),
            right.transpose(self.right_axes).reshape(self.right_shape),
        )


@lru_cache(maxsize=2**15)
def layout_of(
    left: Names, left_shape: Shape, right: Names, right_shape: Shape, keep: frozenset[str], by_entry: bool
) -> Layout:
    """With `by_entry`, the kernel maximises, and the operands broadcast with the inner axis first."""
    size = dict(zip(left + right, left_shape + right_shape, strict=True))
    entries = math.prod(left_shape), math.prod(right_shape)
    larger = left if entries[0] > entries[1] else right
    stack, inner = list[str](), list[str]()
    for name in larger:
        if name in left and name in right:
            (stack if name in keep else inner).append(name)
    rows, columns = [name for name in left if name not in right], [name for name in right if name not in left]
    if not (keep.issuperset(rows) and keep.issuperset(columns)):
        lone = _lone(left, rows, keep, size), _lone(right, columns, keep, size)
        return Layout((), (), (), (), np.dot, (), (), 0, lone)
    groups = stack, inner, rows, columns
    s, i, r, c = [math.prod(map(size.__getitem__, group)) for group in groups]
    if large := max(entries) >= LARGE:
        for group, axes in zip(groups, (larger, larger, left, right), strict=True):
            if len(group) > 1:
                group.sort(key=_runs(axes, group, size).__getitem__)
    kernel: Kernel
    shapes: tuple[Shape, Shape]
    if by_entry or (s > 32 and r * i * c < 128):
        first, second, scope = inner + rows + stack, inner + columns + stack, rows + columns + stack
        shapes, kernel = ((i, r, 1, s), (i, 1, c, s)), _max_product if by_entry else _sum_product
    elif r > c and (i == 1 or large):  # the longer side last
        first, second, scope = stack + inner + rows, stack + columns + inner, stack + columns + rows
        shapes, kernel = ((s, i, r), (s, c, i)), np.multiply if i == 1 else _reversed_product
    else:
        first, second, scope = stack + rows + inner, stack + inner + columns, stack + rows + columns
        shapes = ((r, i), (i, c)) if s == 1 else ((s, r, i), (s, i, c))
        kernel = np.ndarray.dot if s == 1 and not large else np.multiply if i == 1 else np.matmul
    left_axes, right_axes = tuple(map(left.index, first)), tuple(map(right.index, second))
    shape = tuple(map(size.__getitem__, scope))
    return Layout(
        left_axes, shapes[0], right_axes, shapes[1], kernel, tuple(scope), shape, math.log2(i), None
    )


def _reversed_product(left: Array, right: Array) -> Array:
    product: Array = right @ left
    return product


def _lone(scope: Names, own: list[str], keep: frozenset[str], size: dict[str, int]) -> Lone | None:
    names = tuple([name for name in own if name not in keep])
    shape = [size[name] for name in names]
    ones = np.ones(shape, np.int8) if math.prod(shape) < 1024 else np.broadcast_to(np.int8(1), shape)
    return (Tensor(names, ones, 0), frozenset(scope).difference(names)) if names else None


def _runs(scope: Names, group: list[str], size: dict[str, int]) -> dict[str, int]:
    """For each variable of a group, the joint states of the group's adjacent axes that it is among.

    NumPy copies a run of adjacent axes in one loop, so the longest should come last.
    """
    lengths: dict[str, int] = {}
    for inside, names in groupby(scope, group.__contains__):
        if inside:
            run = list(names)
            lengths |= dict.fromkeys(run, math.prod(map(size.__getitem__, run)))
    return lengths


def _sum_product(left: Array, right: Array) -> Array:
    """For many tiny matrices, one loop along the stack beats a call for each."""
    product: Array = (
        left[0] * right[0] if len(left) == 1 else np.einsum("irs,ics->rcs", left[:, :, 0], right[:, 0])
    )
    return product


def pieces(left: Array, right: Array) -> list[slice]:
    """Parts of the inner axis, in a layout by entry."""
    step = max(1, PIECE // (left[0].size * right.shape[2]))
    return [slice(start, start + step) for start in range(0, len(left), step)]


def _max_product(left: Array, right: Array) -> Array:
    products = (left[piece] * right[piece] for piece in pieces(left, right))
    maxima = (product.max(0) if len(product) > 1 else product[0] for product in products)
    best: Array = next(maxima)
    for more in maxima:
        np.maximum(best, more, out=best)
    return best
