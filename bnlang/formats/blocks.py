"""Blocks of attributes such as `states = ("low" "high");`, as in NET, DNE and DSC."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from lark import Token, Tree

from bnlang.diagnostics import FileError, Source, Span
from bnlang.formats import runs
from bnlang.formats.parsing import span_of
from bnlang.model.tables import Floats

STRING = r'"(?:[^"\\]++|\\[\s\S])*+"'
C_COMMENTS = re.compile(rf"{STRING}?|(?P<comment>//.*|/\*(?s:.*?)(?:\*/|\Z))")  # outside strings

_WORD = re.compile(rf'{STRING}|[^\s,(){{}}"]+')
_ESCAPE = re.compile(r'\\(\n\s*|["\\])')


def words(text: str) -> list[str]:
    """The bare words and the strings of a list, however it is nested."""
    return [_unquoted(word) if word[0] == '"' else word for word in _WORD.findall(text)]


def _unquoted(string: str) -> str:
    return _ESCAPE.sub(lambda escape: escape[1].strip(), string[1:-1]).strip()


def intervals(cuts: Sequence[str]) -> list[str]:
    """Names for the states between cut points."""
    return [f"{low} to {high}" for low, high in pairwise(cuts)]


class Block:
    """A heading, the attributes under it, and the blocks inside it."""

    def __init__(self, source: Source, tree: Any) -> None:
        heading, *parts = tree.children
        self.heading, self.span = heading.strip(), span_of(source, heading)
        self.blocks = [part for part in parts if isinstance(part, Tree) and part.data == "block"]
        self._values: dict[str, list[Token]] = {}
        for name, value in (part.children for part in parts if getattr(part, "data", "") == "attribute"):
            self._values.setdefault(name.lower(), []).append(value)

    def __contains__(self, attribute: str) -> bool:
        return attribute in self._values

    def value(self, attribute: str) -> tuple[str, Span]:
        """The text between the attribute's sign and its semicolon."""
        token, *others = self._values[attribute]
        if others:
            span = span_of(self.span.source, others[0])
            raise FileError(f"{attribute} is given twice", "remove one of them", span)
        return token.lstrip()[1:-1], span_of(self.span.source, token)

    def words(self, attribute: str) -> list[str]:
        return words(self.value(attribute)[0]) if attribute in self else []

    def word(self, attribute: str) -> str:
        return " ".join(self.words(attribute))

    def numbers(self, attribute: str) -> Floats:
        return runs.numbers(*self.value(attribute))
