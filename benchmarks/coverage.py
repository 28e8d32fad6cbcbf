"""How often the samplers' 95% intervals hold the exact value, and their error after one second.

The evidence is up to 20 leaves, in the states of one forward sample. An error is the root mean square
over every state of every unobserved variable, and over a few cases. The peer, pyAgrum, is represented
on each network by whichever of its samplers of the same family did best there.
"""

import json
import subprocess
import sys
from contextlib import suppress
from itertools import islice
from statistics import fmean, geometric_mean, median

import numpy as np

import bnlang
from benchmarks.common import SCRATCH, networks, table
from benchmarks.exact import queries
from bnlang import formats

NETWORKS = ["asia", "child", "alarm", "insurance", "hailfinder", "win95pts", "hepar2", "andes", "pigs"]
SAMPLERS = ["prior", "rejection", "likelihood", "importance", "gibbs"]
SAMPLES, CASES = 20_000, 50
SECONDS, TIMED_CASES = 1, 3
PEER_TIMEOUT = 20
FAMILIES = {
    "importance": [
        "WeightedSampling",
        "ImportanceSampling",
        "LoopyWeightedSampling",
        "LoopyImportanceSampling",
    ],
    "gibbs": ["GibbsSampling", "LoopyGibbsSampling"],
}


def trials(path, engine):
    """For each case, None if it is refused, or else whether the interval covers, and its width."""
    net, random = bnlang.load(path), np.random.default_rng(2)
    for seed, (target, given) in enumerate(islice(queries(path), CASES)):
        exact = net.posterior(target, given)
        state = str(random.choice(list(exact), p=list(exact.values())))
        try:
            low, high = net.posterior(target, given, engine=engine, samples=SAMPLES, seed=seed).interval[
                state
            ]
        except bnlang.Error:
            yield None
        else:
            yield low - 1e-12 <= exact[state] <= high + 1e-12, high - low


def summary(outcomes):
    answered = [outcome for outcome in outcomes if outcome]
    figures = [f"{len(answered) / len(outcomes):.1%}", None, None]
    if answered:
        covers, widths = zip(*answered, strict=True)
        figures[1:] = f"{fmean(covers):.1%}", median(widths)
    return figures


def coverage(paths):
    rows = []
    for engine in SAMPLERS:
        outcomes = {name: list(trials(path, engine)) for name, path in paths.items()}
        outcomes["all"] = [outcome for listed in outcomes.values() for outcome in listed]
        rows += [[engine, name, *summary(listed)] for name, listed in outcomes.items()]
    header = ["Sampler", "Network", "Answered", "Covered, of those", "Median width"]
    table(f"Intervals from {SAMPLES:,} samples, {CASES} cases a network", header, rows)


def serve_peer(path, sampler, given):
    """In the peer's process, which may never end: print all the marginals."""
    import pyagrum

    network = pyagrum.loadBN(path)
    inference = getattr(pyagrum, sampler)(network)
    inference.setEvidence(given)
    inference.setEpsilon(1e-30)
    inference.setMinEpsilonRate(1e-30)
    inference.setMaxIter(10**9)
    inference.setMaxTime(SECONDS)
    inference.makeInference()
    print(json.dumps({name: inference.posterior(name).tolist() for name in network.names()}))


def peer(path, sampler, given):
    request, command = json.dumps([str(path), sampler, given]), [sys.executable, "-m", __name__]
    with suppress(subprocess.SubprocessError):
        done = subprocess.run(
            command, input=request, capture_output=True, text=True, timeout=PEER_TIMEOUT, check=True
        )
        return json.loads(done.stdout)
    return None


def error(net, cases, estimate):
    """None unless `estimate` answers every case."""
    squares = []
    for given in cases:
        if (found := estimate(given)) is None:
            return None
        exact = net.marginals(given)
        gaps = [exact[name].array - found[name] for name in exact if name not in given]
        squares.append(np.square(np.concatenate(gaps)).mean())
    return None if np.isnan(squares).any() else float(np.sqrt(fmean(squares)))


def race(name, path, engine):
    net, cases = bnlang.load(path), [given for _, given in islice(queries(path), TIMED_CASES)]

    def estimate(given):
        return {n: found.array for n, found in net.marginals(given, engine=engine, seconds=SECONDS).items()}

    ours, copy = error(net, cases, estimate), SCRATCH / f"{name}.bifxml"
    formats.write(formats.read(path).network, copy)  # the peer's BIF reader refuses states such as <5
    errors = {s: error(net, cases, lambda given, s=s: peer(copy, s, given)) for s in FAMILIES[engine]}
    theirs, best = min(((e, s) for s, e in errors.items() if e is not None), default=(None, None))
    return [name, ours, theirs, best, None if theirs is None else theirs / ours]


def main(folder):
    paths = networks(folder, NETWORKS)
    coverage(paths)
    for engine in FAMILIES:
        rows = [race(name, path, engine) for name, path in paths.items()]
        mean = ["Geometric mean", "", "", "", geometric_mean(row[4] for row in rows if row[4])]
        header = ["Network", "bnlang", "pyAgrum", "Its best sampler", "Ratio"]
        table(f"Error of {engine} after {SECONDS} s", header, [*rows, mean])


if __name__ == "__main__":
    serve_peer(*json.load(sys.stdin))
