"""What the tests of the formats share."""

from pathlib import Path

import numpy as np

from bnlang import formats
from tests.oracle import worlds

SAMPLES = {path.name: path for path in sorted((Path(__file__).parent / "samples").iterdir())}


def prior(network, name):
    total = np.zeros(network[name].size)
    for world, probability in worlds(network):
        total[world[name]] += probability
    return total


def read(folder, name, text):
    (folder / name).unlink(missing_ok=True)  # far quicker than truncating it
    (folder / name).write_text(text, encoding="utf-8")
    return formats.read(folder / name)


def edited(folder, sample, old, new):
    """A sample, read after one replacement."""
    text = SAMPLES[sample].read_text(encoding="utf-8")
    assert old in text
    return read(folder, sample, text.replace(old, new, 1))
