"""Problems from the UAI inference competitions: time and peak memory, each in a process of its own.

It takes the `.uai` files of the folder, or else of its sibling `hard`, with their `.evid` files. Where
a `.MAR` file holds published marginals, it reports the largest difference from them.
"""

import math
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import bnlang
from benchmarks.common import table, timed
from bnlang import formats

MEMORY = "2G"


def published(path):
    """The marginals of a `.MAR` file: after a title and a count, each variable's size and entries."""
    numbers = iter(path.read_text().split()[2:])
    return [[float(next(numbers)) for _ in range(int(size))] for size in numbers]


def solve(path):
    loading, net = timed(bnlang.load, path, memory=MEMORY)
    given = formats.read_evidence(Path(f"{path}.evid"), net.session.state.network)
    summing, evidence = timed(net.probability, given)
    spreading, marginals = timed(lambda: dict(net.marginals(given)))
    difference = None
    if (answers := Path(f"{path}.MAR")).exists():
        rows = zip(marginals.items(), published(answers), strict=True)
        difference = max(
            float(np.abs(got.array - row).max()) for (name, got), row in rows if name not in given
        )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)
    return [path.stem, f"{math.log10(evidence):.6f}", loading, summing, spreading, peak, difference]


def main(folder):
    paths = sorted(folder.glob("*.uai")) or sorted((folder.resolve().parent / "hard").glob("*.uai"))
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        rows = list(pool.map(solve, paths))
    header = ["problem", "log10 P(e)", "load, s", "P(e), s", "all marginals, s", "peak, MB", "difference"]
    table("Hard problems", header, rows)
