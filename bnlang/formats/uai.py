"""The format of the UAI inference competitions, and its evidence files."""

import re

from bnlang import limits
from bnlang.diagnostics import FileError, Source, Span, listing
from bnlang.formats import export, runs
from bnlang.formats.draft import Draft, check_count, unsupported
from bnlang.model.network import Network
from bnlang.model.variable import quote

_WORD = re.compile(r"\S+")
_COMMENT = re.compile("#.*")
_AGRUM = re.compile(r"\n[0-9]++ [0-9]++   # \S")  # how it writes the scope of a root


class _Words:
    """A file's words in order. It has no structure but the counts that it gives."""

    def __init__(self, source: Source) -> None:
        self.source, self.span = source, Span(source, 0, 0)
        self.text = _COMMENT.sub(lambda comment: " " * len(comment[0]), source.text)

    def take(self, what: str, count: int = 1) -> str:
        """The next words as one text, whose place is then `span`."""
        run = re.compile(rf"\s*+((?:\S++\s++){{{count - 1}}}+\S++)").match(self.text, self.span.end)
        if not run:
            hint = "it may have been cut short, or an earlier count may be wrong"
            raise FileError(f"this file ends before {what}", hint, self.span)
        self.span = Span(self.source, *run.span(1))
        return run[1]

    def whole(self, what: str, least: int, most: int) -> int:
        word = self.take(what)
        if not (word.isascii() and word.isdecimal() and len(word) < 20 and least <= int(word) <= most):
            hint = f"it is a whole number from {least} to {most:,}" if least < most else f"it must be {most}"
            raise FileError(f"expected {what}, but found {word[:40]!r}", hint, self.span)
        return int(word)

    def end(self) -> None:
        if word := _WORD.search(self.text, self.span.end):
            hint = "remove it, or correct the counts before it"
            raise FileError("this is more than the counts call for", hint, Span(self.source, *word.span()))


def read(draft: Draft) -> None:
    words = _Words(draft.source)
    kind = words.take("the word BAYES").upper()
    if kind == "MARKOV":
        raise unsupported("this is a MARKOV network", words.span, "use a file of the type BAYES")
    if kind != "BAYES":
        raise FileError("a UAI file starts with the word BAYES", "check the file's extension", words.span)
    count = words.whole("the number of variables", 1, limits.VARIABLES)
    for index in range(count):
        size = words.whole(f"the number of states of X[{index}]", 1, limits.STATES)
        draft.declare(f"X[{index}]", _states(size), words.span)
    for *parents, child in _scopes(words, count):
        size = words.whole(f"the size of the table of {child}", 0, 2**62)
        family = draft.family([child, *parents], words.span)
        check_count(family, size, family.entries, words.span)
        draft.table(family, runs.numbers(words.take(f"the end of {family}", size), words.span))
    words.end()
    if _AGRUM.search(draft.source.text):
        draft.doubt_order("this looks like a file of aGrUM's")


def _scopes(words: _Words, count: int) -> list[list[str]]:
    scopes: dict[str, list[str]] = {}
    for _ in range(words.whole("the number of tables", 0, count)):
        size = words.whole("the number of variables in a table", 1, count)
        scope = [f"X[{words.whole('the index of a variable', 0, count - 1)}]" for _ in range(size)]
        if scopes.setdefault(scope[-1], scope) is not scope:
            hint = "the child comes last in each scope; some tools wrongly write it first"
            raise FileError(f"{scope[-1]} has a second table, so another variable has none", hint, words.span)
    return list(scopes.values())


def _numbered(network: Network) -> list[str]:
    """The variables by index: `X[0]`, `X[1]`, ... if those are their names, or else as declared."""
    names = [f"X[{index}]" for index in range(len(network.variables))]
    return names if all(name in network.variables for name in names) else list(network.variables)


def read_evidence(source: Source, network: Network) -> dict[str, int]:
    words, names = _Words(source), _numbered(network)
    if len(words.text.split()) % 2 == 0:  # the form of 2010 starts with a count of cases
        words.whole("the number of cases", 1, 1)
    evidence: dict[str, int] = {}
    for _ in range(words.whole("the number of observed variables", 0, len(names))):
        variable = network[names[words.whole("the index of a variable", 0, len(names) - 1)]]
        state = words.whole(f"a state of {variable}", 0, variable.size - 1)
        if evidence.setdefault(variable.name, state) != state:
            raise FileError(f"{variable} is observed in two states", "remove one of them", words.span)
    words.end()
    return evidence


def write(network: Network, notes: list[str]) -> str:
    export.check_complete(network)
    indices = {name: index for index, name in enumerate(_numbered(network))}
    lines = [
        "BAYES",
        str(len(indices)),
        " ".join(str(network[name].size) for name in indices),
        str(len(indices)),
    ]
    for name in indices:
        scope = [indices[member] for member in (*network.parents[name], name)]
        lines.append(" ".join(map(str, [len(scope), *scope])))
    for name in indices:
        rows = export.entries(network.tables[name])
        lines += ["", str(rows.size), *export.lines(rows)]
    if any(
        name != f"X[{index}]" or network[name].states != _states(network[name].size)
        for name, index in indices.items()
    ):
        renamed = listing(f"{quote(name)} to X[{index}]" for name, index in indices.items())
        notes.append(f"UAI numbers variables and states from 0, in their order: renamed {renamed}")
    return "\n".join(lines) + "\n"


def _states(size: int) -> tuple[str, ...]:
    return tuple(map(str, range(size)))
