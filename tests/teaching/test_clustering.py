from fractions import Fraction

import numpy as np
import pytest

from bnlang.diagnostics import LimitError, ModelError
from bnlang.model.clustering import cluster
from bnlang.model.network import Network
from bnlang.model.tables import Table
from bnlang.model.variable import Variable
from tests.oracle import random_network, worlds


def joint(network, names):
    return {tuple(world[name] for name in names): p for world, p in worlds(network) if p}


def roots(*variables, entries=None):
    network = Network()
    for variable in variables:
        network.declare(variable)
        network.set_table(Table(variable, [], np.array(entries or [1] * variable.size)))
    return network


def test_clustering_keeps_the_joint_distribution_or_changes_nothing():
    rng, refused = np.random.default_rng(0), 0
    for _ in range(60):
        network = random_network(rng, 5)
        names, parents = list(network.variables), dict(network.parents)
        before = joint(network, names)
        members = rng.permutation(names)[: rng.integers(2, 4)].tolist()
        try:
            cluster(network, [network[name] for name in members], "M")
        except ModelError as error:
            refused += 1
            assert "its own ancestor" in error.message and network.parents == parents
        else:
            assert all(network.parents[name] == ("M",) and not network.children[name] for name in members)
        assert joint(network, names) == pytest.approx(before)
    assert 0 < refused < 30


def test_the_table_is_exact_and_the_states_are_distinct():
    network = roots(Variable("A", ["a", "a_b"]), Variable("B", ["b_c", "c"]), entries=[1, 2])
    cluster(network, list(network.variables.values()), "M")
    assert network["M"].states == ("a, b_c", "a, c", "a_b, b_c", "a_b, c")
    assert network.tables["M"].fractions.tolist() == [[Fraction(n, 9) for n in (1, 2, 2, 4)]]


@pytest.mark.parametrize(
    ("count", "entries", "name", "error", "words"),
    [
        (1, None, "M", ModelError, "two or more"),
        (2, None, "X0", ModelError, "already exists"),
        (17, None, "M", LimitError, "131072 states"),
        (2, [1e-200, 1], "M", LimitError, "below 1e-300"),
    ],
)
def test_refusals(count, entries, name, error, words):
    network = roots(*(Variable(f"X{index}") for index in range(count)), entries=entries)
    with pytest.raises(error, match=words):
        cluster(network, list(network.variables.values()), name)
    assert len(network.variables) == len(network.tables) == count
