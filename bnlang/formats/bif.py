"""BIF, the Interchange Format for Bayesian Networks (Cozman, 1998)."""

import re

from lark import Token

from bnlang.diagnostics import FileError
from bnlang.formats import runs
from bnlang.formats.draft import Draft, check_count, not_chance, unsupported
from bnlang.formats.parsing import parse, span_of
from bnlang.formats.rows import Rows, names

_COMMENTS = re.compile(r'"[^"\n]*"|property[ \t][^;{}\n]*;|(?P<comment>//.*|/\*(?s:.*?)(?:\*/|\Z))')
_TYPE = re.compile(r"type\s+(\w+)\W*([0-9]+)?")
_FUNCTION = re.compile(r"property\s+function[\s=]+(\w+)")


def read(draft: Draft) -> None:
    blocks = parse("bif", draft.source, _COMMENTS)
    for block in blocks:
        if block.data == "network" and block.children[0]:
            draft.network.name = block.children[0].strip().strip('"')
        elif block.data == "variable":
            _variable(draft, *(token for token in block.children if token.type != "PROPERTY"))
    for block in blocks:
        if block.data == "probability":
            _probability(draft, *block.children)


def _variable(draft: Draft, name: Token, header: Token, states: Token) -> None:
    span = span_of(draft.source, name)
    kind, digits = _TYPE.findall(header)[0]
    if kind != "discrete":
        raise not_chance(name.strip('"'), kind, span)
    count = int(digits) if digits else None
    draft.declare(name.strip('"'), names(states[1 : states.rindex("}")], count), span, count)


def _probability(draft: Draft, header: Token, *entries: Token) -> None:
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
            raise unsupported(
                f"the rows of {family.child} are parameters of the function {function[1]}", span
            )
    if not tables:
        return rows.finish(draft)
    if len(tables) > 1 or rows.labels:
        raise FileError(f"{family} is given twice", "keep either one `table` or the rows", family.span)
    check_count(family, tables[0].size, family.rows * family.child.size)
    return draft.table(family, tables[0].reshape(family.child.size, -1).T.copy())  # the child is slowest
