"""A small file from start to finish, beside the import of NumPy; and one query through each interface."""

import compileall
import subprocess
import sys
from pathlib import Path
from statistics import median

import bnlang
from benchmarks.common import SCRATCH, networks, table, timed

PROGRAM = """
var Icy, Holmes, Watson
cpt Icy: 0.3
cpt Holmes, Watson | Icy { true: 0.8; false: 0.1 }
query P(Holmes | +Watson)
"""


def run(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return timed(subprocess.run, command, check=True, capture_output=True, text=True)


def start():
    compileall.compile_dir(Path(bnlang.__file__).parent, quiet=1)
    (SCRATCH / "small.bn").write_text(PROGRAM)
    assert "0.6419" in run("-m", "bnlang", "run", SCRATCH / "small.bn")[1].stdout
    pairs = [
        (run("-c", "import numpy")[0], run("-m", "bnlang", "run", SCRATCH / "small.bn")[0]) for _ in range(21)
    ]
    numpy, ours = (1000 * median(times) for times in zip(*pairs, strict=True))
    table("Start-up, median ms", ["import numpy", "bnlang run", "ratio"], [[numpy, ours, ours / numpy]])


def interfaces(name, path):
    """All marginals, given one state of the last variable; the first two include their printing."""
    net = bnlang.load(path)
    leaf = list(net.variables)[-1]
    posterior = net.posterior(leaf)
    state = max(posterior, key=posterior.get)
    query = f'P(* | "{leaf}"="{state}")'
    ways = [
        lambda: run("-m", "bnlang", "run", path, "-e", query),
        lambda: repr(net.run(query)[0]),
        lambda: [each.array for each in net.marginals({leaf: state}).values()],
    ]
    return [name, *(1000 * median(timed(way)[0] for _ in range(5)) for way in ways)]


def main(folder):
    start()
    rows = [interfaces(*each) for each in networks(folder, ["asia", "alarm", "andes", "munin"]).items()]
    table("All marginals, median ms", ["network", "a new process", "a statement", "a Python call"], rows)
