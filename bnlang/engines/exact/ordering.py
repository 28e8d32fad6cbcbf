"""Elimination orders, found on the graph that links the variables of each table.

The greedy heuristics differ only in a cost (Kjærulff 1990, "Triangulation of graphs"). Each cost is
kept up to date edge by edge, so a variable with very many neighbours slows nothing down.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from heapq import heapify, heappop, heappush
from typing import TypeAlias

Scopes: TypeAlias = Sequence[Collection[str]]
Sizes: TypeAlias = Mapping[str, int]

BIT = 2**20  # sizes are compared as whole numbers of these parts of a bit, so that ties are exact


class Graph:
    """The interaction graph while its variables are eliminated. Its cost is the new table's size."""

    def __init__(self, scopes: Scopes, sizes: Sizes) -> None:
        self.sizes = sizes
        self.neighbours: dict[str, set[str]] = {name: set() for name in sizes}
        for scope in scopes:
            for name in scope:
                self.neighbours[name].update(scope)
        for name, others in self.neighbours.items():
            others.discard(name)
        self.weights = {name: self.weigh(size) for name, size in sizes.items()}
        self.around = {name: self.weight(others) for name, others in self.neighbours.items()}
        self.costs = self.around

    @staticmethod
    def weigh(size: int) -> int:
        return round(math.log2(size) * BIT)

    def weight(self, names: Iterable[str]) -> int:
        return sum(map(self.weights.__getitem__, names))

    def eliminate(self, name: str) -> Collection[str]:
        """Link a variable's neighbours and remove it. Returns the variables whose cost has changed."""
        others, own = self.neighbours.pop(name), self.weights[name]
        for other in others:
            known = self.neighbours[other]
            new = others - known
            new.remove(other)
            known.remove(name)
            known |= new
            self.around[other] += self.weight(new) - own if new else -own
        return others


class DegreeGraph(Graph):
    """Its cost is the number of neighbours."""

    @staticmethod
    def weigh(size: int) -> int:
        return 1


class FillGraph(DegreeGraph):
    """Its cost is the number of new edges."""

    def __init__(self, scopes: Scopes, sizes: Sizes) -> None:
        super().__init__(scopes, sizes)
        weights, neighbours = self.weights, self.neighbours
        self.costs = {
            name: sum(
                weights[a] * (self.around[name] - weights[a] - self.weight(others & neighbours[a]))
                for a in others
            )
            // 2
            for name, others in neighbours.items()
        }

    def eliminate(self, name: str) -> Collection[str]:
        neighbours, weights, around, costs = self.neighbours, self.weights, self.around, self.costs
        others = neighbours[name]
        changed = set(others)
        for a in others if costs[name] else ():
            for b in others - neighbours[a] - {a}:
                common = neighbours[a] & neighbours[b]
                shared, edge = self.weight(common), weights[a] * weights[b]
                for witness in common:
                    costs[witness] -= edge
                changed |= common
                for one, other in (a, b), (b, a):
                    costs[one] += weights[other] * (around[one] - shared)
                    around[one] += weights[other]
                    neighbours[one].add(other)
        for a in others:
            around[a] -= weights[name]
            costs[a] -= weights[name] * (around[a] - around[name] + weights[a])
            neighbours[a].remove(name)
        del neighbours[name]
        return changed


class WeightedFillGraph(FillGraph):
    """A new edge costs the product of the sizes at its ends."""

    @staticmethod
    def weigh(size: int) -> int:
        return size


GRAPHS: dict[str, type[Graph]] = {"min_size": Graph, "min_degree": DegreeGraph, "min_fill": FillGraph}


def greedy(graph: Graph, names: Sequence[str]) -> Iterator[str]:
    """The cheapest of `names` each time, the earlier among equals. Each is yielded before it is removed."""
    costs, ranks = graph.costs, {name: rank for rank, name in enumerate(names)}
    heap = [(costs[name], rank, name) for name, rank in ranks.items()]
    heapify(heap)
    while ranks:
        cost, _, name = heappop(heap)
        if name in ranks and cost == costs[name]:
            yield name
            del ranks[name]
            for other in graph.eliminate(name):
                if other in ranks:
                    heappush(heap, (costs[other], ranks[other], other))


def following(graph: Graph, names: Iterable[str]) -> Iterator[str]:
    """The given order, in the manner of `greedy`."""
    for name in names:
        yield name
        graph.eliminate(name)


def sweep(graph: Graph, names: Sequence[str]) -> Iterator[str]:
    """Advance one front across the graph from the first of `names`, which suits grids.

    Next comes the variable on the front that adds the fewest others to it (Sloan 1986).
    """
    ranks = {name: rank for rank, name in enumerate(names)}
    for start in names:
        front = {start} if start in ranks else set()
        while front:
            name = min(front, key=lambda other: (graph.costs[other], ranks[other]))
            yield name
            del ranks[name]
            front = {other for other in front | graph.neighbours[name] if other in ranks}
            graph.eliminate(name)
