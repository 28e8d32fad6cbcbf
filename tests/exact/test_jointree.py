"""The tree that is kept between questions gives the answers that brute force does."""

import numpy as np
import pytest

from bnlang.diagnostics import ImpossibleEvidence
from bnlang.engines import exact
from bnlang.engines.exact import clusters, jointree
from bnlang.engines.runtime import Runtime
from bnlang.model.query import Engine, Query
from bnlang.model.tables import Table
from bnlang.model.variable import Variable
from tests.exact.cases import Case, grid, weight


@pytest.mark.parametrize("entries", [1, 12, 2048])
@pytest.mark.parametrize("seed", range(20))
def test_a_run_of_questions(seed, entries, monkeypatch):
    monkeypatch.setattr(clusters, "ENTRIES", entries)
    monkeypatch.setattr(jointree, "PRUNING_SECONDS", seed % 2)
    case = Case(seed, 8, most_parents=2)
    prior = case.joint(case.variables, ())
    world = dict(zip(case.network.variables, np.indices(prior.shape), strict=True))
    for _ in range(15):
        evidence, axis = case.observations(4), int(case.rng.integers(8))
        joint = prior * np.prod([weight(finding, world) for finding in evidence], 0)
        one, every = Query((case.variables[axis],), evidence=evidence), Query(evidence=evidence, every=True)
        if not joint.any():
            for query in one, every:
                with pytest.raises(ImpossibleEvidence):
                    exact.answer(case.network, query, Engine(), Runtime())
            continue
        expected = [np.einsum(joint, range(8), [each]) / joint.sum() for each in range(8)]
        np.testing.assert_allclose(
            exact.answer(case.network, one, Engine(), Runtime()).array, expected[axis], 1e-12
        )
        marginals = exact.answer(case.network, every, Engine(), Runtime())
        np.testing.assert_allclose(
            np.concatenate([m.array for m in marginals.values()]), np.concatenate(expected), 1e-12
        )
    assert all(jointree.history(case.network, every).apart < 15 for every in (False, True))


def test_a_new_table_is_noticed():
    network, cells = grid(3)
    query = Query((cells[0],))
    for _ in range(20):
        exact.answer(network, query, Engine(), Runtime()).array[:] = 0  # a result is the caller's own
    assert jointree.history(network, False).tree
    np.testing.assert_allclose(
        exact.answer(network, query, Engine(), Runtime()).array, network.tables["G0_0"].floats[0]
    )
    network.set_table(Table(cells[0], [], np.array([0.125, 0.875])))
    assert list(exact.answer(network, query, Engine(), Runtime()).values()) == [0.125, 0.875]


def test_a_missing_table_elsewhere_stops_no_question():
    network, cells = grid(3)
    network.declare(Variable("Unfinished"))
    for _ in range(20):
        result = exact.answer(network, Query((cells[0],)), Engine(), Runtime())
        np.testing.assert_allclose(result.array, network.tables["G0_0"].floats[0])
