"""Random questions on random networks, with their answers by brute force."""

from fractions import Fraction
from itertools import product

import numpy as np

from bnlang.model.formula import Is, Op
from bnlang.model.network import Network
from bnlang.model.query import Do, Soft
from bnlang.model.tables import Table
from bnlang.model.variable import Variable
from tests.oracle import random_network, worlds


class Case:
    def __init__(self, seed, count=6, **options):
        self.rng = np.random.default_rng(seed)
        self.network = random_network(self.rng, count, **options)
        self.variables = list(self.network.variables.values())

    def some(self, most, least=0, replace=False):
        picks = self.rng.choice(len(self.variables), self.rng.integers(least, most + 1), replace=replace)
        return tuple(self.variables[pick] for pick in picks)

    def observation(self):
        (variable,) = self.some(1, 1)
        return Is(variable, int(self.rng.integers(variable.size)))

    def event(self):
        if self.rng.random() < 0.5:
            return self.observation()
        operands = (
            Op("not", (self.observation(),)),
            *(self.observation() for _ in range(self.rng.integers(1, 4))),
        )
        return Op(str(self.rng.choice(["and", "or", "or"])), operands)

    def observations(self, most=3):
        return tuple(self.observation() for _ in range(self.rng.integers(most + 1)))

    def evidence(self):
        events = [self.event() for _ in range(self.rng.integers(3))]
        actions = [Do(v, int(self.rng.integers(v.size))) for v in self.some(1)]
        weights = [Fraction(5, 2), Fraction(0), Fraction(1, 3)]
        return (*events, *actions, *(Soft(v, tuple(weights[: v.size])) for v in self.some(1)))

    def joint(self, variables, evidence):
        """P(variables, evidence), with an axis for each variable."""
        table = np.zeros([variable.size for variable in variables])
        actions = [finding for finding in evidence if isinstance(finding, Do)]
        for states in product(*(range(a.variable.size) if a.state is None else [a.state] for a in actions)):
            forced = {action.variable.name: state for action, state in zip(actions, states, strict=True)}
            for world, probability in worlds(self.network, forced):
                for finding in evidence if probability else ():
                    probability *= weight(finding, world)
                table[tuple(world[variable.name] for variable in variables)] += probability
        return table


def weight(finding, world):
    if isinstance(finding, Is):
        return world[finding.variable.name] == finding.state
    if isinstance(finding, Soft):
        return float(finding.weights[world[finding.variable.name]])
    if isinstance(finding, Do):
        return 1
    truths = [weight(operand, world) for operand in finding.operands]
    return {"and": all(truths), "or": any(truths), "not": not truths[0]}[finding.operator]


def add(network, name, parents, rows):
    """Declare a variable whose states are 0, 1, ... and give it a table."""
    rows = np.array(rows, float)
    variable = Variable(name, [str(state) for state in range(rows.shape[-1])])
    network.declare(variable)
    network.set_table(Table(variable, parents, rows))
    return variable


def grid(side, seed=0):
    rng, network, cells = np.random.default_rng(seed), Network(), {}
    for row, column in product(range(side), repeat=2):
        parents = [cells[place] for place in [(row - 1, column), (row, column - 1)] if place in cells]
        cells[row, column] = add(
            network, f"G{row}_{column}", parents, rng.random((2 ** len(parents), 2)) + 0.01
        )
    return network, list(cells.values())
