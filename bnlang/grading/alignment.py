"""Restates a student's network in the key's terms: its spellings, and its order of variables and states.

After that, nothing that a rubric asks depends on those orders: not a plain list, and not a replay.
"""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from bnlang.diagnostics import closest
from bnlang.model.network import Network
from bnlang.model.tables import Cpd, Gate, Table
from bnlang.model.variable import Variable, quote, quote_state


class Aligned(NamedTuple):
    network: Network
    names: Mapping[str, str]  # the key's name for each misspelt variable
    misspellings: list[str]


class _Counterpart(NamedTuple):
    """What a variable becomes, and where each of the new states was."""

    variable: Variable
    places: list[int]


def align(own: Network, key: Network) -> Aligned:
    names = _near(
        [name for name in own.variables if name not in key.variables],
        [name for name in key.variables if name not in own.variables],
    )
    notes = [f"{quote(written)} should be spelt {quote(meant)}" for written, meant in names.items()]
    new = {
        name: _counterpart(variable, key.variables.get(names.get(name, name), variable), notes)
        for name, variable in own.variables.items()
    }
    network, rank = Network(own.name), {name: index for index, name in enumerate(key.variables)}
    for each in sorted(new.values(), key=lambda each: rank.get(each.variable.name, len(rank))):
        network.declare(each.variable)
    for name, parents in own.parents.items():
        if name in own.tables:
            network.set_table(_restated(own.tables[name], new))
        else:
            network.set_parents(new[name].variable.name, [new[parent].variable.name for parent in parents])
    return Aligned(network, names, notes)


def _near(written: Collection[str], meant: Collection[str]) -> dict[str, str]:
    """The pairs in which each is the other's closest spelling. `X1` is no misspelling of `X2`."""
    return {
        word: name
        for name in meant
        if (word := closest(name, written)) is not None
        and closest(word, meant) == name
        and re.findall(r"\d+", word) == re.findall(r"\d+", name)
    }


def _counterpart(own: Variable, key: Variable, notes: list[str]) -> _Counterpart:
    places = {state: place for state in key.states if (place := own.find(state)) is not None}
    near = _near(
        [state for place, state in enumerate(own.states) if place not in places.values()],
        [state for state in key.states if state not in places],
    ) if len(places) < own.size == key.size else {}  # fmt: skip
    places |= {meant: own.positions[written] for written, meant in near.items()}
    if not len(set(places.values())) == own.size == key.size:
        return _Counterpart(Variable(key.name, own.states), list(range(own.size)))
    notes += (
        f"the state {quote_state(a)} of {key} should be spelt {quote_state(b)}" for a, b in near.items()
    )
    return _Counterpart(key, [places[state] for state in key.states])


def _restated(cpd: Cpd, new: Mapping[str, _Counterpart]) -> Cpd:
    before = [*cpd.parents, cpd.child]
    family = [new[variable.name] for variable in before]
    *parents, child = after = [each.variable for each in family]
    if after == before:
        return cpd
    if isinstance(cpd, Gate):
        effects = [effect[each.places] for effect, each in zip(cpd.effects, family, strict=False)]
        return Gate(child, parents, effects, cpd.leak, [family[-1].places.index(x) for x in cpd.levels])
    entries, stride = (cpd.entries if isinstance(cpd, Table) else cpd.floats).ravel(), 1
    for variable, places in reversed(family):
        entries = np.take(entries.reshape(-1, variable.size, stride), places, axis=1)
        stride *= variable.size
    return Table(child, parents, entries)
