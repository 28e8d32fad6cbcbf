"""What the parser makes of text that is still being typed."""

from typing import NamedTuple

from lark import Token, UnexpectedInput

from bnlang.diagnostics import Error, Source, Span
from bnlang.syntax.builder import SOURCE
from bnlang.syntax.parser import lark, statement_spans


class Prefix(NamedTuple):
    """The tokens of the last statement so far, and the terminals that may follow them."""

    tokens: list[Token]
    accepts: set[str]


def prefix(text: str) -> Prefix | None:
    """None if the last statement has already gone wrong."""
    spans = list(statement_spans(Span(Source("", text), 0, len(text))))
    last = text[spans[-1].start :] if spans else text
    SOURCE.set(Source("", last))
    parser = lark().parse_interactive(last, "program")
    try:
        return Prefix(parser.exhaust_lexer(), parser.accepts())  # type: ignore[no-untyped-call]
    except (UnexpectedInput, Error):
        return None


def unfinished(text: str) -> bool:
    """Whether the parser wants another line."""
    found = prefix(text + "\n")
    return found is not None and "$END" not in found.accepts
