"""Independent truth for the tests: random networks, and brute force over their joint distribution."""

import math
from itertools import product

import numpy as np

from bnlang.model.network import Network
from bnlang.model.tables import Table
from bnlang.model.variable import Variable


def random_network(rng, count=6, most_states=3, most_parents=3, zeros=0.2):
    """Variables V0, V1, ... declared in a shuffled order, with states s0, s1, ..."""
    sizes = [1 if rng.random() < 0.05 else int(rng.integers(2, most_states + 1)) for _ in range(count)]
    variables = [Variable(f"V{i}", [f"s{s}" for s in range(size)]) for i, size in enumerate(sizes)]
    network = Network()
    for index in rng.permutation(count):
        network.declare(variables[index])
    for index, child in enumerate(variables):
        chosen = rng.permutation(index)[: rng.integers(0, most_parents + 1)]
        parents = [variables[i] for i in chosen]
        rows = math.prod(parent.size for parent in parents)
        entries = rng.integers(1, 10, (rows, child.size)) * (rng.random((rows, child.size)) >= zeros)
        entries[np.arange(rows), rng.integers(0, child.size, rows)] += 1
        network.set_table(Table(child, parents, entries.astype(float)))
    return network


def worlds(network, do=None):
    """Each joint state, as {name: state code}, with its probability."""
    do = do or {}
    for states in product(*(range(variable.size) for variable in network.variables.values())):
        world = dict(zip(network.variables, states, strict=True))
        probability = 1.0
        for name, table in network.tables.items():
            row = 0
            for parent in table.parents:
                row = row * parent.size + world[parent.name]
            probability *= world[name] == do[name] if name in do else table.floats[row, world[name]]
        yield world, probability
