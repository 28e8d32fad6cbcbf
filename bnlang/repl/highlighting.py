"""Colours for what is typed, a line at a time. They are the terminal's own, so they suit any background."""

import re
from collections.abc import Callable

from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.styles import Style

from bnlang.interpreter.session import Session
from bnlang.repl.completion import FUNCTIONS, KEYWORDS
from bnlang.repl.shell import COMMANDS

STYLE = Style.from_dict(
    {
        "keyword": "ansiblue bold",
        "function": "ansimagenta",
        "variable": "bold",
        "number": "ansicyan",
        "string": "ansigreen",
        "comment": "ansibrightblack italic",
        "prompt": "ansigreen bold",
    }
)

_TOKEN = re.compile(
    r"""(?P<comment>\#.*) | (?P<string>"(?:[^"\\]|\\.)*"?)
    | (?P<number>\d+(?:\.(?!\.)\d*)?(?:[eE][+-]?\d+)?%?)
    | (?P<word>^:\w* | \w+'*) | .""",
    re.VERBOSE,
)


class Highlighter(Lexer):
    """Keywords are not reserved, so a variable of the same name wins."""

    def __init__(self, session: Session) -> None:
        self.session = session

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        return lambda row: [(self._style(token), token[0]) for token in _TOKEN.finditer(document.lines[row])]

    def _style(self, token: re.Match[str]) -> str:
        if token.lastgroup != "word":
            return f"class:{token.lastgroup}" if token.lastgroup else ""
        word, following = token[0], token.string[token.end() : token.end() + 1]
        if following == "(" and word in FUNCTIONS:
            return "class:function"
        if following == "[" or word in self.session.state.network.variables:
            return "class:variable"
        return "class:keyword" if word in KEYWORDS or word in COMMANDS else ""
