"""BIF, the Interchange Format for Bayesian Networks (Cozman, 1998)."""

import re
from functools import partial

from lark import Token

from bnlang.diagnostics import FileError
from bnlang.formats import export, runs
from bnlang.formats.draft import Draft, Family, not_chance, second_network, unsupported
from bnlang.formats.parsing import parse, span_of
from bnlang.formats.rows import Rows, names
from bnlang.model.network import Network
from bnlang.model.tables import Floats, Table

_COMMENTS = re.compile(r'"[^"\n]*"|property[ \t][^;{}\n]{0,500};|(?P<comment>//.*|/\*(?s:.*?)(?:\*/|\Z))')
_TYPE = re.compile(r"type\s+(\w+)\s*(?:\[\s*([0-9]+)\s*\]\s*)?(?:\{(.*)\})?", re.DOTALL)
_FUNCTION = re.compile(r"property\s+function[\s=]+(\w+)")

# What bnlearn, pgmpy and aGrUM all read.
_NAME = r"(?!(?:network|variable|probability|property|type|discrete|table|default)$)[A-Za-z_][A-Za-z0-9_]*"
_SPELLING = export.Spelling(_NAME, rf"{_NAME}|[0-9]+")


def read(draft: Draft) -> None:
    if re.match(r"\s*<", draft.source.text):  # Weka gives XMLBIF this extension too
        from bnlang.formats import xmlbif

        return xmlbif.read(draft)
    blocks: dict[str, list[list[Token]]] = {"network": [], "variable": [], "probability": []}
    for tree in parse("bif", draft.source, _COMMENTS):
        blocks[tree.data].append(tree.children)
    for count, (heading, *_) in enumerate(blocks["network"]):
        if count:
            raise second_network(span_of(draft.source, heading))
        draft.network.name = _name(heading, "network") or None
    draft.each(blocks["variable"], _variable)
    return draft.each(blocks["probability"], partial(_probability, {}))


def _name(heading: str, keyword: str) -> str:
    return heading[len(keyword) : heading.rindex("{")].strip().strip('"')


def _variable(draft: Draft, tokens: list[Token]) -> None:
    heading, declaration = (token for token in tokens if token.type != "PROPERTY")
    name, span = _name(heading, "variable"), span_of(draft.source, heading)
    kind, digits, states = _TYPE.findall(declaration)[0]
    if kind != "discrete":
        raise not_chance(name, kind, span)
    count = int(digits) if digits else None
    draft.declare(name, names(states, count), span, count)


def _probability(seen: dict[object, Floats], draft: Draft, tokens: list[Token]) -> None:
    """Large networks repeat their tables, so the entries of each text are `seen` once, and shared."""
    heading, *body = tokens
    listed = heading[heading.index("(") + 1 : heading.rindex(")")]
    members = names(listed) if '"' in listed else draft.variables_in(listed)
    family = draft.family(members, span_of(draft.source, heading))
    key = (family.child.size, *[parent.states for parent in family.parents], *[token.value for token in body])
    if key in seen:
        draft.table(family, seen[key])
    else:
        seen[key] = _table(draft, family, body).entries


def _table(draft: Draft, family: Family, body: list[Token]) -> Table:
    rows = Rows(family, [parent.positions for parent in family.parents])
    tables = []
    for entry in body:
        span = span_of(draft.source, entry)
        if entry.type == "ROWS":
            rows.add(entry, span.start)
        elif entry.type == "DEFAULT":
            rows.set_default(entry[len("default") : entry.rindex(";")], span)
        elif entry.type == "TABLE":
            tables.append(runs.numbers(entry[len("table") : entry.rindex(";")], span))
        elif function := _FUNCTION.search(entry):
            what = f"the rows of {family.child} are parameters of the function {function[1]}"
            raise unsupported(what, span)
    if len(tables) + bool(rows.labels) > 1:
        raise FileError(f"{family} is given twice", "keep either one `table` or the rows", family.span)
    return draft.transposed_table(family, tables[0]) if tables else rows.finish(draft)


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
