"""The one operation of exact inference: multiply two tensors, and sum or maximise some variables out.

The axes are grouped so that this is a stack of matrix products, which never builds the joint table.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from bnlang.engines.exact.tensor import (
    ONE,
    RANGE,
    Array,
    Parts,
    Tensor,
    centred,
    merged,
    packed,
    reduced,
    split,
)

Names: TypeAlias = tuple[str, ...]
Shape: TypeAlias = tuple[int, ...]
Lone: TypeAlias = tuple[Tensor, frozenset[str]]

PIECE = 2**16  # entries of a joint table that are built at once, where matrix products cannot serve


class Layout(NamedTuple):
    """How to turn and group the axes of two arrays so that `kernel` contracts them."""

    left_axes: Shape
    left_shape: Shape
    right_axes: Shape
    right_shape: Shape
    kernel: Callable[[Array, Array], Array]
    scope: Names
    shape: Shape
    growth: float  # log2 of the terms in each sum
    lone: tuple[Lone | None, Lone | None] | None  # for variables to eliminate that only one side has

    def operands(self, left: Array, right: Array) -> tuple[Array, Array]:
        return (
            left.transpose(self.left_axes).reshape(self.left_shape),
            right.transpose(self.right_axes).reshape(self.right_shape),
        )


def contract(a: Tensor, b: Tensor, keep: frozenset[str], maximise: bool = False) -> Tensor:
    """The product of two tensors, with every variable outside `keep` summed or maximised out."""
    left_scope, left, left_spread, left_exponent = a
    right_scope, right, right_spread, right_exponent = b
    layout = _layout(left_scope, left.shape, right_scope, right.shape, keep, maximise)
    left_axes, left_shape, right_axes, right_shape, kernel, scope, shape, growth, lone = layout
    if lone:
        a = contract(a, *lone[0], maximise) if lone[0] else a
        b = contract(b, *lone[1], maximise) if lone[1] else b
        return a if b is ONE else contract(a, b, keep, maximise)
    spread = left_spread + right_spread + growth
    if spread > RANGE:
        a, b = centred(a), centred(b)
        if a.spread + b.spread + growth > RANGE:
            return _contract_wide(a, b, keep, maximise)
        return contract(a, b, keep, maximise)
    values = kernel(
        left.transpose(left_axes).reshape(left_shape), right.transpose(right_axes).reshape(right_shape)
    )
    return tuple.__new__(Tensor, (scope, values.reshape(shape), spread, left_exponent + right_exponent))


def _lone(scope: Names, names: list[str], size: dict[str, int]) -> Lone | None:
    """Ones to contract a tensor with, so as to be rid of some of its variables."""
    if not names:
        return None
    shape = [size[name] for name in names]
    ones = np.ones(shape, np.int8) if math.prod(shape) < 64 else np.broadcast_to(np.int8(1), shape)
    return Tensor(tuple(names), ones, 0), frozenset(scope).difference(names)


@lru_cache(maxsize=2**15)
def _layout(
    left: Names, left_shape: Shape, right: Names, right_shape: Shape, keep: frozenset[str], by_entry: bool
) -> Layout:
    """Group the axes as [stack, rows, inner] and [stack, inner, columns].

    With `by_entry`, and for many tiny matrices, they are [inner, rows, stack] and [inner, columns, stack].
    """
    size = dict(zip(left + right, left_shape + right_shape, strict=True))
    larger = left if math.prod(left_shape) > math.prod(right_shape) else right
    shared = [name for name in larger if name in left and name in right]
    stack, inner = [name for name in shared if name in keep], [name for name in shared if name not in keep]
    rows, columns = [name for name in left if name not in right], [name for name in right if name not in left]
    lone = (
        _lone(left, [name for name in rows if name not in keep], size),
        _lone(right, [name for name in columns if name not in keep], size),
    )
    s, r, i, c = (math.prod([size[name] for name in group]) for group in (stack, rows, inner, columns))
    kernel: Callable[[Array, Array], Array]
    if by_entry or (s > 32 and r * i * c < 128):
        first, second, scope = inner + rows + stack, inner + columns + stack, rows + columns + stack
        shapes: tuple[Shape, Shape] = (i, r, 1, s), (i, 1, c, s)
        kernel = _max_product if by_entry else _sum_product
    else:
        first, second, scope = stack + rows + inner, stack + inner + columns, stack + rows + columns
        shapes = ((r, i), (i, c)) if s == 1 else ((s, r, i), (s, i, c))
        kernel = np.ndarray.dot if s == 1 else np.multiply if i == 1 else np.matmul
    return Layout(
        tuple(map(left.index, first)),
        shapes[0],
        tuple(map(right.index, second)),
        shapes[1],
        kernel,
        tuple(scope),
        tuple([size[name] for name in scope]),
        math.log2(i),
        lone if any(lone) else None,
    )


def _sum_product(left: Array, right: Array) -> Array:
    product: Array = np.einsum("irs,ics->rcs", left[:, :, 0], right[:, 0])
    return product


def _pieces(left: Array, right: Array) -> list[slice]:
    step = max(1, PIECE // (left[0].size * right.shape[2]))
    return [slice(start, start + step) for start in range(0, len(left), step)]


def _max_product(left: Array, right: Array) -> Array:
    first, *rest = _pieces(left, right)
    best: Array = (left[first] * right[first]).max(0)
    for piece in rest:
        product = left[piece] * right[piece]
        np.maximum(best, product.max(0) if len(product) > 1 else product[0], out=best)
    return best


def _contract_wide(a: Tensor, b: Tensor, keep: frozenset[str], maximise: bool) -> Tensor:
    layout = _layout(a.scope, a.values.shape, b.scope, b.values.shape, keep, True)
    (left, right), (ups, downs) = map(layout.operands, a.parts(), b.parts())
    combine = np.maximum if maximise else np.add
    total: Parts | None = None
    for piece in _pieces(left, right):
        part = reduced(split(left[piece] * right[piece], ups[piece] + downs[piece]), 0, combine)
        total = part if total is None else merged(total, part, combine)
    assert total is not None
    return packed(layout.scope, (total[0].reshape(layout.shape), total[1].reshape(layout.shape)))
