"""XMLBIF 0.2 and 0.3 (Cozman, 1998), as JavaBayes, Weka, AIspace and aGrUM write it."""

from html import escape

from bnlang.formats import elements, export
from bnlang.formats.draft import Draft, not_chance, second_network, unsupported
from bnlang.formats.elements import Element
from bnlang.model.network import Network

# Readers trim names, and XML has no control characters.
_NAME = r"(?!\s)[^\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+(?<!\s)"
_SPELLING = export.Spelling(_NAME, _NAME)


def read(draft: Draft) -> None:
    root = elements.parse(draft.source, "bif")
    if others := root.all("network")[1:]:
        raise second_network(others[0].span)
    network = root.one("network")
    draft.network.name = " ".join(network.words("name")) or None
    draft.each(network.all("variable"), _variable)
    draft.each(network.all("definition", "probability"), _definition)


def _variable(draft: Draft, variable: Element) -> None:
    name = variable.one("name").text
    for kind in [variable.attributes.get("type", ""), *variable.words("type")]:
        if kind.lower() not in ("", "nature", "chance", "discrete"):
            raise not_chance(name, kind.lower(), variable.span)
    draft.declare(name, [state.text for state in variable.all("outcome", "value")], variable.span)


def _definition(draft: Draft, definition: Element) -> None:
    names = [element.text for element in [definition.one("for"), *definition.all("given")]]
    family = draft.family(names, definition.span)
    if rows := definition.all("entry", "default"):
        raise unsupported(
            f"{family} has an <{rows[0].tag}> element", rows[0].span, "give one <TABLE> instead"
        )
    finish = draft.table if definition.tag == "definition" else draft.transposed_table  # 0.3 or 0.2
    finish(family, definition.one("table").numbers())


def write(network: Network, notes: list[str]) -> str:
    """Version 0.3."""
    model = export.Export(network, _SPELLING, notes)
    positions = {node.name: (x, y) for node, x, y in model.placed()}
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', '<BIF VERSION="0.3">', "<NETWORK>"]
    lines += _tagged("NAME", model.title)
    for node in model.nodes.values():
        lines += ['<VARIABLE TYPE="nature">', *_tagged("NAME", node.name), *_tagged("OUTCOME", *node.states)]
        lines += [*_tagged("PROPERTY", f"position = {positions[node.name]}"), "</VARIABLE>"]
    for node in model.nodes.values():
        lines += ["<DEFINITION>", *_tagged("FOR", node.name), *_tagged("GIVEN", *node.parents), "  <TABLE>"]
        lines += [f"    {line} " for line in export.lines(export.entries(node.cpd))]
        lines += ["  </TABLE>", "</DEFINITION>"]
    return "\n".join([*lines, "</NETWORK>", "</BIF>"]) + "\n"


def _tagged(tag: str, *texts: str) -> list[str]:
    return [f"  <{tag}>{escape(text, quote=False)}</{tag}>" for text in texts]
