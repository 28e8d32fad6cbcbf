"""Hugin's NET language, which SamIam, UnBBayes and bnlearn also write."""

import re

import numpy as np

from bnlang.diagnostics import FileError, listing
from bnlang.formats import export
from bnlang.formats.blocks import STRING, Block, intervals
from bnlang.formats.draft import Draft, not_chance, second_network, unsupported
from bnlang.formats.parsing import parse
from bnlang.model.network import Network

_COMMENTS = re.compile(rf"{STRING}?|(?P<comment>%.*)")
_POTENTIAL = re.compile(r"potential\s*\(([^|]*)\|?(.*)\)", re.DOTALL)

_KEYWORDS = "net|node|potential|class|instance|discrete|continuous|decision|utility|function|data|states"
_SPELLING = export.Spelling(rf"(?!(?:{_KEYWORDS})$)[A-Za-z_][A-Za-z0-9_]*", export.QUOTED_STATE)


def read(draft: Draft) -> None:
    blocks = [Block(draft.source, tree) for tree in parse("net", draft.source, _COMMENTS)]
    headers = [block for block in blocks if re.match(r"net$|class\s", block.heading)]
    if len(headers) > 1:
        raise second_network(headers[1].span)
    for header in headers:
        draft.network.name = header.word("name") or " ".join(header.heading.split()[1:]) or None
        blocks.remove(header)
        blocks += [Block(draft.source, tree) for tree in header.blocks]
    draft.each((block for block in blocks if not _POTENTIAL.match(block.heading)), _node)
    potentials = [block for block in blocks if _POTENTIAL.match(block.heading)]
    draft.each(potentials, _potential)
    if uniform := [block.heading for block in potentials if "data" not in block]:
        draft.notes.append(f"there is no data in {listing(uniform)}, which NET takes as uniform")


def _node(draft: Draft, node: Block) -> None:
    words = node.heading.partition(":")[0].split()
    start = words.index("node") + 1 if "node" in words[:-1] else -1
    kind, name = words[:start], " ".join(words[start:])
    if not kind:
        raise FileError(f"unexpected {name!r} in this NET file", "expected a node or a potential", node.span)
    if kind not in (["node"], ["discrete", "node"]):
        raise not_chance(name, " ".join(word for word in kind if word != "node"), node.span)
    states, values, subtype = node.words("states"), node.words("state_values"), node.word("subtype")
    if any(states):
        draft.declare(name, states, node.span)
    else:
        implied = {"boolean": ["false", "true"], "interval": intervals(values)}.get(subtype, values)
        draft.declare(name, implied or states, node.span, len(states) or None)


def _potential(draft: Draft, potential: Block) -> None:
    children, parents = map(draft.variables_in, _POTENTIAL.findall(potential.heading)[0])
    if len(children) != 1:
        hint = "give each variable a potential of its own, with its parents after a |"
        raise unsupported(f"this is a potential of {len(children)} variables", potential.span, hint)
    family = draft.family(children + parents, potential.span)
    if "data" in potential:
        draft.table(family, potential.numbers("data"), weights=True)
    elif "model_data" in potential:
        raise unsupported(f"{family} is given by the expressions in model_data", potential.span)
    else:
        draft.table(family, np.full(family.entries, 1 / family.child.size))


def write(network: Network, notes: list[str]) -> str:
    model = export.Export(network, _SPELLING, notes)
    positions = {node.name: (x, y) for node, x, y in model.placed()}
    top = max(y for _, y in positions.values()) + 60  # Hugin's y runs upwards
    lines = ["net", "{", f'  name = "{model.title}";', "}"]
    for node in model.nodes.values():
        states, (x, y) = " ".join(f'"{state}"' for state in node.states), positions[node.name]
        lines += [
            f"node {node.name}",
            "{",
            f"  states = ( {states} );",
            f"  position = ( {x} {top - y} );",
            "}",
        ]
    for node in model.nodes.values():
        lines += [
            f"potential ( {export.bar(node, ' ')} )",
            "{",
            "  data =",
            f"{export.nested(node, ' ')};",
            "}",
        ]
    return "\n".join(lines) + "\n"
