"""The 95% interval of every estimate.

The total weight in a cell, and that outside it, are each taken as a gamma variable with the mean and
variance seen. Each end of the interval supposes one more draw, as heavy as a draw may well be, on the
side that moves that end outward (Fay and Feuer, 1997). So a cell that no draw has hit still has an
upper end. With equal weights this is close to Clopper and Pearson's interval. Numbers are logarithms.
"""

from typing import NamedTuple

import numpy as np

from bnlang.model.tables import Floats

Z = 1.959964
ROUNDING = 1e-10  # relative; no interval is narrower


class Mass(NamedTuple):
    """A sum of weights, its variance, and the weight of a draw that may have been missed."""

    total: Floats
    variance: Floats
    missed: Floats

    def with_missed(self) -> "Mass":
        return Mass(
            np.logaddexp(self.total, self.missed), np.logaddexp(self.variance, 2 * self.missed), self.missed
        )


def ratio_interval(above: Mass, below: Mass) -> tuple[Floats, Floats]:
    """The ends of the interval for the ratio of two independent masses."""
    return -_upper_end(below.with_missed(), above), _upper_end(above.with_missed(), below)


def share_interval(inside: Mass, outside: Mass) -> tuple[Floats, Floats]:
    """The ends of the interval for inside / (inside + outside)."""
    low, high = ratio_interval(inside, outside)
    return -np.logaddexp(0, -low), -np.logaddexp(0, -high)


def _upper_end(above: Mass, below: Mass) -> Floats:
    """The 97.5% point of a ratio of gamma variables, whose cube roots are near normal (Paulson, 1942)."""
    with np.errstate(invalid="ignore", over="ignore"):
        a, b = (np.fmin(np.exp(mass.variance - 2 * mass.total), 1) / 9 for mass in (above, below))
        spread = np.sqrt(a * (1 - b) ** 2 + b * (1 - a) ** 2 - Z**2 * a * b)
        root = ((1 - a) * (1 - b) + Z * spread) / ((1 - b) ** 2 - Z**2 * b)
        end = above.total - below.total + np.maximum(3 * np.log(root), ROUNDING)
    return np.where(below.total == -np.inf, np.inf, end)
