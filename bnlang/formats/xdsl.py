"""GeNIe's XDSL, with its deterministic and noisy-MAX nodes."""

from html import escape
from itertools import accumulate, pairwise

import numpy as np

from bnlang.diagnostics import FileError
from bnlang.formats import elements, export
from bnlang.formats.draft import Draft, Family, check_count, not_chance, unsupported
from bnlang.formats.elements import Element
from bnlang.model.network import Network
from bnlang.model.tables import Definition, Gate

_NAME = "[A-Za-z][A-Za-z0-9_]*"
_SPELLING = export.Spelling(_NAME, _NAME)


def read(draft: Draft) -> None:
    root = elements.parse(draft.source, "smile")
    nodes = root.one("nodes").children
    if temporal := root.all("dynamic") + [node for node in nodes if "dynamic" in node.attributes]:
        raise unsupported("this is a dynamic network", temporal[0].span, "unroll it in GeNIe, and save that")
    draft.network.name = root.attributes.get("id") or None
    draft.each(nodes, _declare)
    draft.each(nodes, _table)
    tools = (
        genie.attributes.get("app", "") for part in root.all("extensions") for genie in part.all("genie")
    )
    if any("aGrUM" in tool for tool in tools):
        draft.doubt_order("aGrUM wrote this file")


def _declare(draft: Draft, node: Element) -> None:
    name = node.attributes.get("id", "")
    if node.tag not in ("cpt", "deterministic", "noisymax"):
        raise not_chance(name, node.tag, node.span)
    draft.declare(name, [state.attributes.get("id", "") for state in node.all("state")], node.span)


def _table(draft: Draft, node: Element) -> None:
    family = draft.family([node.attributes["id"], *node.words("parents")], node.span, node.tag != "noisymax")
    if node.tag == "cpt":
        draft.table(family, node.one("probabilities").numbers())
    elif node.tag == "deterministic":
        words = node.one("resultingstates").text.split()
        draft.function(family, [family.child.positions.get(word) for word in words], words)
    else:
        _noisy_max(draft, family, node)


def _noisy_max(draft: Draft, family: Family, node: Element) -> None:
    """GeNIe lists each parent's rows from its strongest state down, and so too the child's states."""
    child, parents, _ = family
    starts = [0, *accumulate(parent.size for parent in parents)]
    strengths, parameters = node.words("strengths"), node.one("parameters")
    values = parameters.numbers()
    check_count(f"<strengths> of {child}", len(strengths), starts[-1], node.span)
    check_count(f"<parameters> of {child}", values.size, (starts[-1] + 1) * child.size, parameters.span)
    rows = values.reshape(-1, child.size)[:, ::-1]
    draft.check_rows(
        rows, lambda row: f"row {row + 1} of <parameters> of {child}", lambda row: parameters.span
    )
    effects = []
    for parent, (start, end) in zip(parents, pairwise(starts), strict=True):
        ranks = {state: rank for rank, state in enumerate(strengths[start:end])}
        if set(ranks) != set(map(str, range(parent.size))):
            hint = f"list each of 0 to {parent.size - 1} once"
            raise FileError(f"<strengths> of {child} does not rank the states of {parent}", hint, node.span)
        effects.append(rows[[start + ranks[str(state)] for state in range(parent.size)]])
    draft.add(Gate(child, parents, effects, rows[-1], range(child.size)[::-1]), node.span)


def write(network: Network, notes: list[str]) -> str:
    model = export.Export(network, _SPELLING, notes)
    nodes, drawings = [], []
    for node, x, y in model.placed():
        tag, contents = _contents(node)
        nodes += [
            f'    <{tag} id="{node.name}">',
            *(f'      <state id="{state}" />' for state in node.states),
        ]
        nodes += [f"      <{name}>{' '.join(words)}</{name}>" for name, words in contents.items() if words]
        nodes.append(f"    </{tag}>")
        label = "".join(filter(str.isprintable, node.cpd.child.name))
        drawings += [
            f'      <node id="{node.name}">',
            f"        <name>{escape(label)}</name>",
            '        <interior color="e5f6f7" />',
            '        <outline color="000080" />',
            '        <font color="000000" name="Arial" size="8" />',
            f"        <position>{x - 60} {y - 25} {x + 60} {y + 25}</position>",
            "      </node>",
        ]
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', f'<smile version="1.0" id="{model.title}">']
    lines += ["  <nodes>", *nodes, "  </nodes>", "  <extensions>"]
    lines += [f'    <genie version="1.0" app="bnlang" name="{model.title}">', *drawings, "    </genie>"]
    return "\n".join([*lines, "  </extensions>", "</smile>"]) + "\n"


def _contents(node: export.Node) -> tuple[str, dict[str, list[str]]]:
    """The kind of node, and the words in each of its elements."""
    cpd, parents = node.cpd, {"parents": list(node.parents)}
    if isinstance(cpd, Definition):
        states = [node.states[state] for state in cpd.floats.argmax(axis=1)]
        return "deterministic", {**parents, "resultingstates": states}
    if isinstance(cpd, Gate) and (ranks := _ranks(cpd)):
        rows = np.vstack([*(effect[rank] for effect, rank in zip(cpd.effects, ranks, strict=True)), cpd.leak])
        strengths = [str(state) for rank in ranks for state in rank]
        parameters = export.lines(rows[:, ::-1].astype(np.float64))
        return "noisymax", {**parents, "strengths": strengths, "parameters": parameters}
    return "cpt", {**parents, "probabilities": export.lines(export.entries(cpd))}


def _ranks(gate: Gate) -> list[list[int]] | None:
    """Each parent's states, ending with one that has no effect; None if GeNIe has no such gate."""
    if gate.levels != tuple(reversed(range(gate.child.size))):
        return None
    if not all((effect[:, 0] == 1).any() for effect in gate.effects):
        return None
    return [np.argsort(effect[:, 0] == 1, kind="stable").tolist() for effect in gate.effects]
