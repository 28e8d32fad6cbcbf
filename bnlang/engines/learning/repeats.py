"""Finds equal cases, so that each is worked out only once."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray


def distinct(columns: Iterable[NDArray[Any]], count: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """One case of each kind, and the kind of each case. The columns hold codes from -1 up."""
    keys, span = np.zeros(count, np.int64), 1
    for column in columns:
        base = int(column.max()) + 2
        if span * base >= 2**62:
            keys, span = np.unique(keys, return_inverse=True)[1], count
        keys *= base
        keys += column
        span *= base
    kinds, groups = np.unique(keys, return_inverse=True)
    examples = np.empty(len(kinds), np.intp)
    examples[groups] = np.arange(count)
    return examples, groups
