"""BIF, the Interchange Format for Bayesian Networks (Cozman, 1998)."""

import re
from typing import Any

from lark import Tree

from bnlang.diagnostics import FileError
from bnlang.formats import export, runs
from bnlang.formats.draft import Draft, not_chance, second_network, unsupported
from bnlang.formats.parsing import parse, span_of
from bnlang.formats.rows import Rows, names
from bnlang.model.network import Network

_COMMENTS = re.compile(r'"[^"\n]*"|property[ \t][^;{}\n]*;|(?P<comment>//.*|/\*(?s:.*?)(?:\*/|\Z))')
_TYPE = re.compile(r"type\s+(\w+)\W*([0-9]+)?")
_FUNCTION = re.compile(r"property\s+function[\s=]+(\w+)")

# What bnlearn, pgmpy and aGrUM all read.
_NAME = r"(?!(?:network|variable|probability|property|type|discrete|table|default)$)[A-Za-z_][A-Za-z0-9_]*"
_SPELLING = export.Spelling(_NAME, rf"{_NAME}|[0-9]+")


def read(draft: Draft) -> None:
    if re.match(r"\s*<", draft.source.text):  # Weka gives XMLBIF this extension too
        from bnlang.formats import xmlbif

        return xmlbif.read(draft)
    blocks = parse("bif", draft.source, _COMMENTS)
    for keyword, title, *_ in (block.children for block in blocks if block.data == "network"):
        if draft.network.name:
            raise second_network(span_of(draft.source, keyword))
        draft.network.name = (title and title.strip().strip('"')) or None
    draft.each((block for block in blocks if block.data == "variable"), _variable)
    return draft.each((block for block in blocks if block.data == "probability"), _probability)


def _variable(draft: Draft, block: Tree[Any]) -> None:
    name, header, states = (token for token in block.scan_values(bool) if token.type != "PROPERTY")
    span = span_of(draft.source, name)
    kind, digits = _TYPE.findall(header)[0]
    if kind != "discrete":
        raise not_chance(name.strip('"'), kind, span)
    count = int(digits) if digits else None
    draft.declare(name.strip('"'), names(states[1 : states.rindex("}")], count), span, count)


def _probability(draft: Draft, block: Tree[Any]) -> None:
    header, *entries = block.scan_values(bool)
    family = draft.family(names(header[1:-1]), span_of(draft.source, header))
    rows = Rows(family, [parent.positions for parent in family.parents])
    tables = []
    for entry in entries:
        span = span_of(draft.source, entry)
        if entry.type == "ROWS":
            rows.add(entry, span.start)
        elif entry.type == "DEFAULT":
            rows.set_default(entry[len("default") : -1], span)
        elif entry.type == "TABLE":
            tables.append(runs.numbers(entry[len("table") : -1], span))
        elif function := _FUNCTION.search(entry):
            what = f"the rows of {family.child} are parameters of the function {function[1]}"
            raise unsupported(what, span)
    if len(tables) + bool(rows.labels) > 1:
        raise FileError(f"{family} is given twice", "keep either one `table` or the rows", family.span)
    if tables:
        draft.transposed_table(family, tables[0])
    else:
        rows.finish(draft)


def write(network: Network, notes: list[str]) -> str:
    """In bnlearn's layout, since bnlearn reads line by line."""
    model = export.Export(network, _SPELLING, notes)
    lines = [f"network {model.title} {{", "}"]
    for node in model.nodes.values():
        states = f"  type discrete [ {len(node.states)} ] {{ {', '.join(node.states)} }};"
        lines += [f"variable {node.name} {{", states, "}"]
    for node in model.nodes.values():
        rows = export.labelled(node, [model.nodes[parent].states for parent in node.parents])
        lines.append(f"probability ( {export.bar(node, ', ')} ) {{")
        lines += [f"  ({label}) {row};" if label else f"  table {row};" for label, row in rows]
        lines.append("}")
    return "\n".join(lines) + "\n"
