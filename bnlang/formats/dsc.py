"""DSC, the format of Microsoft's MSBN."""

import re
from typing import Any

from lark import Token, Tree

from bnlang.diagnostics import FileError
from bnlang.formats import export
from bnlang.formats.blocks import C_COMMENTS, Block, words
from bnlang.formats.draft import Draft, not_chance, unsupported
from bnlang.formats.parsing import parse, span_of
from bnlang.formats.rows import Rows
from bnlang.model.network import Network

_TYPE = re.compile(r"\s*(\w*)\s*(?:\[\s*([0-9]{1,4})\s*\])?[\s=]*(.*)", re.DOTALL)

_NAME = r"(?!probability|(?:network|node|properties|type|discrete|default)$)[A-Za-z_][A-Za-z0-9_]*"
_SPELLING = export.Spelling(_NAME, export.QUOTED_STATE)


def read(draft: Draft) -> None:
    blocks = parse("dsc", draft.source, C_COMMENTS)
    if blocks and blocks[0].data == "banner":
        draft.network.name = (blocks[0].children[1] or "").strip('"') or None
    draft.each((Block(draft.source, block) for block in blocks if block.data == "node"), _node)
    draft.each((block for block in blocks if block.data == "probability"), _probability)


def _node(draft: Draft, node: Block) -> None:
    if "type" not in node:
        hint = 'give it one, such as: type: discrete[2] = {"yes", "no"};'
        raise FileError(f"{node.heading} has no type", hint, node.span)
    kind, digits, states = _TYPE.findall(node.value("type")[0])[0]
    if kind != "discrete":
        raise not_chance(node.heading, kind or "typeless", node.span)
    count = int(digits) if digits else None
    draft.declare(node.heading, words(states) or [""] * (count or 0), node.span, count)


def _probability(draft: Draft, tree: Tree[Any]) -> None:
    block = Block(draft.source, tree)
    family = draft.family(draft.variables_in(block.heading[1:-1].replace('"', " ")), block.span)
    if "function" in block:
        what = f"the rows of {family.child} are parameters of the function {block.word('function')}"
        raise unsupported(what, block.value("function")[1])
    rows = Rows(family, [{str(state): state for state in range(parent.size)} for parent in family.parents])
    if "default" in block:
        rows.set_default(*block.value("default"))
    for token in (entry for entry in tree.children[1:] if isinstance(entry, Token)):
        span = span_of(draft.source, token)
        if token.type == "ROWS":
            rows.add(token, span.start)
        elif family.parents:
            raise FileError(f"this row of {family.child} has no label", "start it with one: (0, 1):", span)
        else:
            rows.set_default(token[:-1], span)
    if len(rows.labels) > 1 and len(set(rows.labels)) == 1:
        hint = "GeNIe exports DSC like this; save the network as .xdsl instead"
        raise FileError(f"every row of {family.child} has the same label", hint, family.span)
    rows.finish(draft)


def write(network: Network, notes: list[str]) -> str:
    """In bnlearn's layout, since bnlearn reads line by line."""
    model = export.Export(network, _SPELLING, notes)
    lines = [f'belief network "{model.title}"']
    for node in model.nodes.values():
        states = ", ".join(f'"{state}"' for state in node.states)
        lines += [f"node {node.name} {{", f"  type : discrete [ {len(node.states)} ] = {{ {states} }};", "}"]
    for node in model.nodes.values():
        rows = export.labelled(node, [list(map(str, range(parent.size))) for parent in node.cpd.parents])
        lines.append(f"probability ( {export.bar(node, ', ')} ) {{")
        lines += [f"  ({label}) : {row};" if label else f"   {row};" for label, row in rows]
        lines.append("}")
    return "\n".join(lines) + "\n"
