"""Netica's text format, DNET-1."""

import re
from itertools import pairwise

import numpy as np

from bnlang import limits
from bnlang.diagnostics import FileError, listing
from bnlang.formats import export
from bnlang.formats.blocks import C_COMMENTS, Block, intervals
from bnlang.formats.draft import Draft, Family, not_chance, second_network, unsupported
from bnlang.formats.parsing import parse
from bnlang.model.network import Network
from bnlang.model.variable import Variable, quote

_NAME = "[A-Za-z][A-Za-z0-9_]*"
_SPELLING = export.Spelling(_NAME, _NAME, longest=30)


def read(draft: Draft) -> None:
    blocks = [Block(draft.source, tree) for tree in parse("dne", draft.source, C_COMMENTS)]
    for count, network in enumerate(block for block in blocks if block.heading.split()[0] == "bnet"):
        if count:
            raise second_network(network.span)
        draft.network.name = _name(network) or None
        parts = [Block(draft.source, tree) for tree in network.blocks]
        nodes = [part for part in parts if part.heading.split()[0] == "node"]
        nodes = [node for node in nodes if node.word("kind").upper() not in ("CONSTANT", "ASSUME")]
        draft.each(nodes, _declare)
        draft.each(nodes, _table)
        if findings := [quote(_name(node)) for node in nodes if "evidence" in node or "likelihood" in node]:
            draft.notes.append(f"the findings saved for {listing(findings)} are not applied; use observe")


def _name(block: Block) -> str:
    return " ".join(block.heading.split()[1:])


def _continuous(node: Block) -> bool:
    return node.word("discrete").upper() == "FALSE"


def _declare(draft: Draft, node: Block) -> None:
    name, kind, levels = _name(node), node.word("kind").lower(), node.words("levels")
    if "(" in name:
        hint = "write the inherited attributes in the node itself"
        raise unsupported(f"{name} inherits from a class of nodes", node.span, hint)
    if kind not in ("nature", ""):
        raise not_chance(name, kind, node.span)
    if any(delay != "0" for delay in node.words("delays")):
        raise unsupported(
            f"{name} has time delays, as in a dynamic network", node.span, "expand it in Netica"
        )
    if _continuous(node) and not levels:
        raise not_chance(name, "continuous", node.span)
    count = node.word("numstates")
    unnamed = [""] * min(int(count), limits.STATES + 1) if re.fullmatch("[0-9]{1,9}", count) else []
    implied = intervals(levels) if _continuous(node) else levels
    draft.declare(name, node.words("states") or node.words("statetitles") or implied or unnamed, node.span)


def _table(draft: Draft, node: Block) -> None:
    family = draft.family([_name(node), *node.words("parents")], node.span)
    if "probs" in node:
        _probabilities(draft, family, node)
    elif "functable" in node:
        words, levels = node.words("functable"), _reals(node.words("levels"))
        states = {word: _state(word, family.child, levels, _continuous(node)) for word in set(words)}
        draft.function(family, [states[word] for word in words], words)
    elif "equation" in node:
        hint = "in Netica, choose Table > Equation to Table and save again"
        raise unsupported(f"{family.child} has an equation and no table", node.span, hint)
    else:
        raise FileError(f"there is no table for {family.child}", "give it probs in Netica", node.span)


def _probabilities(draft: Draft, family: Family, node: Block) -> None:
    entries = node.numbers("probs")
    if entries.size == family.entries - family.rows:  # old files leave out the last entry of each row
        rows = entries.reshape(family.rows, family.child.size - 1)
        entries = np.column_stack([rows, np.maximum(0, (1 - rows.sum(axis=1)).round(15))])
    draft.table(family, entries)


def _reals(words: list[str]) -> list[float]:
    try:
        return [float(word) for word in words]
    except ValueError:
        return []


def _state(word: str, child: Variable, levels: list[float], continuous: bool) -> int | None:
    """The state that a word of a `functable` stands for: a name, `#index` or a real value."""
    if index := re.fullmatch("#([0-9]{1,9})", word):
        fits = [int(index[1])]
    elif not (value := _reals([word])) or not levels:
        return child.positions.get(word)
    elif continuous:  # an interval includes its lower end, and the highest one both
        bounds = [sorted(pair) for pair in pairwise(levels)]
        fits = [state for state, (low, high) in enumerate(bounds) if value[0] == low or low < value[0] < high]
        fits = fits or [state for state, (_, high) in enumerate(bounds) if value[0] == high]
    else:
        fits = [state for state, level in enumerate(levels) if level == value[0]]
    return fits[0] if fits and fits[0] < child.size else None


def write(network: Network, notes: list[str]) -> str:
    model = export.Export(network, _SPELLING, notes)
    lines = ["// ~->[DNET-1]->~", "", f"bnet {model.title} {{"]
    for node, x, y in model.placed():
        lines += [
            "",
            f"node {node.name} {{",
            "  kind = NATURE;",
            "  discrete = TRUE;",
            "  chance = CHANCE;",
            f"  states = ({', '.join(node.states)});",
            f"  parents = ({', '.join(node.parents)});",
            "  probs =",
            f"{export.nested(node, ', ')};",
            f"  visual V1 {{center = ({x}, {y});}};",
            "};",
        ]
    return "\n".join([*lines, "};"]) + "\n"
