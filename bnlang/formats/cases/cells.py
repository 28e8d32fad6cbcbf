"""What a cell says: which name it spells, which state it is, or that it is missing."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bnlang.diagnostics import UnknownName, closest, listing
from bnlang.model.variable import TRUTH, Variable, quote_state, string

Codes: TypeAlias = NDArray[np.signedinteger[Any]]

MISSING = -1
UNKNOWN = -2
BLANKS = frozenset(["", "?", "*", "na", "n/a", "#n/a", "<na>", "nan", "null"])
SPELLINGS = 1000  # remembered for a column, beyond one for each state

# The digits before the decimal mark, the mark, the digits after it, and the exponent.
NUMBER = re.compile(r"([-+]?(?=[.,]?[0-9])[0-9]*)(?:([.,])([0-9]*))?(e[-+]?[0-9]{1,7})?", re.IGNORECASE)
_FORMULA = re.compile(r"\s*[-+=@]|[\t\r]")
_INVISIBLE = str.maketrans("−", "-", "\ufeff\u200b\u200e\u200f")


def fold(text: str) -> str:
    """Text without what people do not see or mind: case, padding, forms of a character, `_` for a space."""
    return "_".join(unicodedata.normalize("NFKC", text).casefold().translate(_INVISIBLE).split())


def shown(cell: str) -> str:
    """A cell for a message."""
    return string(cell if len(cell) <= 60 else cell[:57] + "...")


def as_text(cell: str) -> str:
    """A cell that a spreadsheet will not run as a formula (OWASP, "CSV Injection")."""
    return "'" + cell if _FORMULA.match(cell) and not NUMBER.fullmatch(cell.strip()) else cell


def written(names: Sequence[str]) -> list[str]:
    """How each name is written in a file: as text, and unlike any of the others."""
    taken, cells = set(names), []
    for name in names:
        cell = as_text(name)
        while cell != name and cell in taken:
            cell = "'" + cell
        cells.append(cell)
    return cells


class Names:
    """Finds a name by its exact spelling, or else by a loose one."""

    def __init__(self, names: Sequence[str]) -> None:
        self.exact = {cell: i for cells in (written(names), names) for i, cell in enumerate(cells)}
        self.loose: dict[str, list[int]] = defaultdict(list)
        for index, name in enumerate(names):
            self.loose[fold(name)].append(index)

    def matches(self, cell: str) -> list[int]:
        for spelling in (cell, cell.strip()):
            if spelling in self.exact:
                return [self.exact[spelling]]
        return self.loose.get(fold(cell), [])


def _values(word: str) -> list[Decimal]:
    """The numbers that a folded cell may be: `1,000` is 1 or 1000."""
    if word in ("true", "false"):
        return [Decimal(word == "true")]
    if not (number := NUMBER.fullmatch(word)):
        return []
    grouped = [Decimal(number[1] + number[3])] if may_be_thousands(word) else []
    return [Decimal(word.replace(",", ".")), *grouped]


def may_be_thousands(word: str) -> bool:
    return re.fullmatch(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}", word) is not None


class Coder(dict[Any, int]):
    """The state code of each cell of one variable's column. It works out each spelling once."""

    def __init__(self, variable: Variable) -> None:
        self.variable, self.names = variable, Names(variable.states)
        self.dtype = np.min_scalar_type(-variable.size - 1)

    def encode(self, cells: Collection[Any]) -> Codes:
        return np.fromiter(map(self.__getitem__, cells), self.dtype, len(cells))

    def __missing__(self, cell: Any) -> int:
        states = [MISSING] if cell is None else self._readings(str(cell))
        code = states[0] if len(states) == 1 else UNKNOWN
        if len(self) < self.variable.size + SPELLINGS:
            self[cell] = code
        return code

    def _readings(self, cell: str) -> list[int]:
        if states := self.names.matches(cell):
            return states
        word = fold(cell)
        if word in BLANKS:
            return [MISSING]
        meanings: Iterable[object]
        if self.variable.boolean:
            meanings = [TRUTH[word]] if word in TRUTH else [x == 1 for x in _values(word)[:1] if x in (0, 1)]
        elif word in ("true", "false") and set(self.variable.states) != {"0", "1"}:
            meanings = []
        else:
            meanings = _values(word)
        return [state for meaning in meanings if (state := self.variable.find(meaning)) is not None]

    def complaint(self, cell: object) -> UnknownName:
        """Why a cell is `UNKNOWN`."""
        variable, text = self.variable, str(cell)
        if states := self._readings(text):
            either = listing((quote_state(variable.states[state]) for state in states), last="or")
            return UnknownName(f"{shown(text)} could be {variable}'s state {either}", "spell it exactly")
        hint = f"its states are {listing(map(quote_state, variable.states), 12)}; a missing cell is empty"
        if not variable.numeric and (match := closest(text, variable.states)):
            hint = f"did you mean {quote_state(match)}?"
        return UnknownName(f"{variable} has no state {shown(text)}", hint)
