"""Parses the formats that have a grammar in grammar/."""

import re
from functools import cache
from typing import Any, cast

from lark import Lark, Token, UnexpectedInput

from bnlang.diagnostics import FileError, Source, Span, listing
from bnlang.syntax import grammars

_WORD = re.compile(r"\w{1,40}|\S")

_parser = cache(grammars.parser)


def span_of(source: Source, token: Token) -> Span:
    start = token.start_pos or 0
    return Span(source, start, start + len(token.rstrip()))


def _blanked(text: str, comments: re.Pattern[str]) -> str:
    return comments.sub(lambda match: " " * len(match[0]) if match["comment"] else match[0], text)


def parse(grammar: str, source: Source, comments: re.Pattern[str]) -> list[Any]:
    """The children of the tree. What `comments` matches in its group `comment` is blanked first."""
    parser = _parser(grammar)
    text = _blanked(source.text, comments) if any(sign in source.text for sign in "/%") else source.text
    try:
        return parser.parse(text).children
    except UnexpectedInput as failure:
        raise _syntax_error(failure, parser, source, grammar.upper()) from None


def _syntax_error(failure: UnexpectedInput, parser: Lark, source: Source, format: str) -> FileError:
    token = getattr(failure, "token", None)
    if token is not None and token.type == "$END":
        end = len(source.text.rstrip())
        hint = "it may have been cut short, or lack a closing bracket"
        return FileError(f"this {format} file ends too early", hint, Span(source, end, end))
    word = _WORD.search(source.text, failure.pos_in_stream or 0)
    assert word
    choices = cast(Any, failure).interactive_parser.choices()
    expected = sorted(_describe(parser, name) for name in choices if name.isupper())
    hint = f"expected {listing(expected, last='or')}, complete with any closing quote, bracket or semicolon"
    return FileError(f"unexpected {word[0]!r} in this {format} file", hint, Span(source, *word.span()))


def _describe(parser: Lark, terminal: str) -> str:
    if terminal == "$END":
        return "the end of the file"
    pattern = parser.get_terminal(terminal).pattern
    return (
        repr(pattern.value) if pattern.type == "str" else f"the {terminal.lower().replace('_', ' ').strip()}"
    )
