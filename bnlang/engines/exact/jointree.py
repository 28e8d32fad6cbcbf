"""A tree for the whole network, kept for the next question (Lauritzen and Spiegelhalter 1988).

It is planned and filled in without evidence, so a question reruns only the steps above the observed
variables. It holds nothing that depends on an earlier question's evidence.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import accumulate

from bnlang.engines.exact import planner
from bnlang.engines.exact.clusters import STATE, Cluster, cluster, regions
from bnlang.engines.exact.contraction import contract
from bnlang.engines.exact.executor import downward, rerun, upward
from bnlang.engines.exact.factors import Factors, factors_of
from bnlang.engines.exact.planner import UNIT, Plan
from bnlang.engines.exact.tensor import Array, Tensor
from bnlang.engines.rewrite import rewrite
from bnlang.engines.runtime import Runtime
from bnlang.model.formula import Is
from bnlang.model.network import Network
from bnlang.model.query import Engine, Evidence

MOST_STATES = 256
MOST_VARIABLES = 10_000
MOST_BYTES = 2**27
RUNS = 20  # that a kept tree is expected to serve
WAIT_SECONDS = 1e-5  # of other work, for each variable, before a tree is planned
SEARCH_SECONDS = 5e-5  # for each variable, to spend on its order

_STATE = frozenset([STATE])


class JoinTree:
    """Its leaves are clusters. `homes` has each variable's leaf, and its first row in that leaf's members."""

    def __init__(self, factors: Factors, plan: Plan) -> None:
        names = list(factors.tensors)
        self.factors, self.groups = factors, [[names[leaf] for leaf in region] for region in regions(plan)]
        scopes = [{name for owner in group for name in factors.tensors[owner].scope} for group in self.groups]
        self.plan = planner.build(scopes, plan.sizes, plan.order, ())
        self.memory = self.plan.memory(stored=True)
        self.homes: dict[str, tuple[int, int]] = {}
        for leaf, group in enumerate(self.groups):
            owners = [name for name in group if name in plan.sizes]
            rows = accumulate((plan.sizes[name] for name in owners), initial=0)
            self.homes.update((name, (leaf, row)) for name, row in zip(owners, rows, strict=False))

    @cached_property
    def clusters(self) -> list[Cluster]:
        return [cluster(self.factors, group) for group in self.groups]

    @cached_property
    def prior(self) -> list[Tensor]:
        return upward(self.plan, [cluster.tensor for cluster in self.clusters], stored=True)

    def above(self, names: Iterable[str]) -> list[int]:
        """The steps that depend on the tables of some variables, in order."""
        steps, users, homes = {UNIT}, self.plan.users, self.homes
        for name in names:
            index = users[homes[name][0]]
            while index not in steps:
                steps.add(index)
                index = users[index]
        return sorted(steps)[1:]

    def seconds(self, observed: Iterable[str], target: str | None) -> float:
        """The predicted time of one posterior, or with no target of them all."""
        plan = self.plan
        if target is None:
            return 2.5 * plan.seconds
        return sum(map(plan.costs.__getitem__, self.above([target, *observed])))

    def _entered(self, observed: Mapping[str, int]) -> list[Tensor]:
        """The prior tensors, with zeros in the leaves wherever the evidence disagrees."""
        tensors, clusters, homes = self.prior.copy(), self.clusters, self.homes
        masks: dict[int, Array] = {}
        for name, state in observed.items():
            leaf, row = homes[name]
            mask = clusters[leaf].members.values[row + state]
            masks[leaf] = masks[leaf] * mask if leaf in masks else mask
        for leaf, mask in masks.items():
            scope, values, spread, exponent = tensors[leaf]
            tensors[leaf] = Tensor(scope, values * mask, spread, exponent)
        return tensors

    def joint(self, observed: Mapping[str, int], target: str) -> Tensor:
        """P(target, evidence). Messages flow towards the target's leaf."""
        tensors, leaf, path = self._entered(observed), self.homes[target][0], self.above([target])
        own = tensors[leaf]
        rerun(self.plan, tensors, sorted(set(self.above(observed)).difference(path)))
        return contract(downward(self.plan, tensors, {leaf, *path}, path)[leaf], own, frozenset([target]))

    def joints(self, observed: Mapping[str, int]) -> tuple[Tensor, list[Tensor]]:
        """P(evidence), and for each leaf P(x, evidence) for each state x of each owner."""
        plan, tensors = self.plan, self._entered(observed)
        rerun(plan, tensors, self.above(observed))
        total, leaves = tensors[plan.root], tensors[: plan.leaves]
        outside = downward(plan, tensors, range(plan.root), plan.results)
        return total, [
            contract(contract(outside[leaf], leaves[leaf], frozenset(owners)), members, _STATE)
            for leaf, (_, owners, members) in enumerate(self.clusters)
        ]


class History:
    """What plans made for one question have cost on a network, which decides when a kept tree pays."""

    def __init__(self) -> None:
        self.seconds, self.questions = 0.0, 0
        self.tree: JoinTree | None = None
        self.planned = False

    def record(self, seconds: float) -> None:
        self.seconds += seconds
        self.questions += 1

    def tree_for(
        self, network: Network, observed: Mapping[str, int], target: str | None, runtime: Runtime
    ) -> JoinTree | None:
        """The kept tree, if it can answer and is likely to be the quicker way."""
        if not self.planned and self.seconds > WAIT_SECONDS * len(network.variables):
            self.planned, self.tree = True, _planned(network, self.seconds)
        tree = self.tree
        if tree is None or not runtime.fits(tree.memory):
            return None
        if not (observed.keys() <= tree.homes.keys() and (target is None or target in tree.homes)):
            return None
        usual = self.seconds / self.questions
        return tree if 2.5 * tree.plan.seconds < usual or tree.seconds(observed, target) < usual else None


def _planned(network: Network, spent: float) -> JoinTree | None:
    count = len(network.variables)
    if count > MOST_VARIABLES or len(network.tables) < count:
        return None
    factors = factors_of(rewrite(network, (), (), prune=False))
    if max(factors.sizes.values(), default=0) > MOST_STATES:
        return None
    plan = planner.plan(factors.scopes, factors.sizes, runs=RUNS, patience=max(spent, SEARCH_SECONDS * count))
    return JoinTree(factors, plan) if plan and plan.memory(stored=True) <= MOST_BYTES else None


def plain(evidence: Evidence, engine: Engine) -> dict[str, int] | None:
    """The observed states, if the evidence is no more than that and the engine may use a kept tree."""
    observed = {finding.variable.name: finding.state for finding in evidence if type(finding) is Is}
    return observed if len(observed) == len(evidence) and engine.name in (None, "jointree") else None


def history(network: Network, every: bool) -> History:
    """Single posteriors and all marginals have one each."""
    found: History = network.cache.get((History, every)) or network.cache.setdefault(
        (History, every), History()
    )
    return found
