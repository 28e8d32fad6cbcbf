"""Finds a file's separator and its header: the row that names the variables."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from bnlang.diagnostics import FileError, UnknownName, closest, listing
from bnlang.formats.cases.cells import Names, fold, shown
from bnlang.formats.cases.rows import Rows, split
from bnlang.model.variable import Variable

SEPARATORS = ",;\t|"
HEAD = 100  # lines in which the header is looked for


def find_header(head: list[str], name: str, variables: Sequence[Variable]) -> Rows:
    """The row with the most variables' names. A name that is also a state may be data, and counts last."""
    matches = cache(Names([variable.name for variable in variables]).matches)
    states = {fold(state) for states in {variable.states for variable in variables} for state in states}

    def merit(row: Rows) -> tuple[bool, int, int, int]:
        names = {fold(cell) for cell in set(row.cells[0]) if matches(cell)}
        return bool(names), len(names - states), -row.first_line, len(names)

    best = max(_candidates(head, name), key=merit, default=None)
    if best is None:
        raise FileError(
            f"{name} is empty", "its first row should name the variables, with a row a case below"
        )
    if not merit(best)[0]:
        hint = f"head the columns with {listing(variables)}, between commas, semicolons or tabs"
        raise FileError(f"no row of {name} names a variable of the network", hint, best.span(0, 0))
    return best


def _candidates(head: list[str], name: str) -> Iterator[Rows]:
    declared = re.fullmatch(r'"?sep=([^"\w\r\n ])"?\s*', head[0], re.IGNORECASE)  # Excel's convention
    for separator in declared[1] if declared else SEPARATORS:
        reader, start = split(head, separator), 0
        with suppress(csv.Error):  # a cell that is too long: the wrong separator, or reported later
            for cells in reader:
                if "".join(cells).strip():
                    yield Rows([cells], head[start : reader.line_num], start + 1, name, separator)
                start = reader.line_num


class HeaderError(UnknownName):
    """A mistake in the name of one column."""

    def __init__(self, message: str, hint: str, column: int = 0) -> None:
        super().__init__(message, hint)
        self.column = column


def match_columns(header: Sequence[str], names: Sequence[str]) -> dict[str, int]:
    """The column of each of the names that has one."""
    matches, columns = Names(names).matches, dict[str, int]()
    for column, cell in enumerate(header):
        found = [names[index] for index in matches(cell)]
        if len(found) > 1:
            either = listing(map(shown, found), last="or")
            raise HeaderError(f"the column {shown(cell)} could be {either}", "spell it exactly", column)
        if found and columns.setdefault(found[0], column) != column:
            message = f"columns {columns[found[0]] + 1} and {column + 1} are both named {shown(found[0])}"
            raise HeaderError(message, "rename or remove one of them", column)
    return columns


def misspelt(cells: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """The headers that look like one of the names, with that name."""
    guesses = ((cell, closest(cell, names)) for cell in cells[:HEAD] if len(cell) > 2)
    return {cell: name for cell, name in guesses if name and len(name) > 2}
