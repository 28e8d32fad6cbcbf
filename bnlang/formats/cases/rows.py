"""Splits lines into rows of cells, and finds a cell's place in the file again."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice, tee
from typing import TYPE_CHECKING, NamedTuple

from bnlang.diagnostics import FileError, Source, Span

if TYPE_CHECKING:
    from _csv import Reader

Row = list[str]


class Rows(NamedTuple):
    """Consecutive rows, with the lines that they came from."""

    cells: list[Row]
    lines: list[str]
    first_line: int
    name: str
    separator: str

    def span(self, row: int, column: int) -> Span:
        """Where a cell is, or the end of its row if that is too short."""
        reader = split(self.lines, self.separator)
        ends = [0, *(reader.line_num for _ in islice(reader, row + 1))]
        text = re.sub("\r\n?", "\n", "".join(self.lines[ends[-2] : ends[-1]])).removesuffix("\n")
        pattern = rf' *"(?:[^"]|"")*"|(?<![^{re.escape(self.separator)}])[^{re.escape(self.separator)}]*'
        cell = next(islice(re.finditer(pattern, text), column, None), None)
        source = Source(self.name, text, first_line=self.first_line + ends[-2])
        return Span(source, *(cell.span() if cell else (len(text), len(text))))


def split(lines: Iterable[str], separator: str, strict: bool = False) -> "Reader":
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def read_rows(lines: Iterator[str], first_line: int, name: str, separator: str, size: int) -> Iterator[Rows]:
    """Blocks of `size` rows. Quoting is strict, since a stray quote would swallow the rows after it."""
    parsed, kept = tee(lines)
    reader = split(parsed, separator, strict=True)
    while True:
        before = reader.line_num
        cells: list[Row] = []
        try:
            cells.extend(islice(reader, size))
        except csv.Error as error:
            broken = Rows(
                cells, [*islice(kept, reader.line_num - before)], first_line + before, name, separator
            )
            raise _misquoted(broken, error) from None
        if not cells:
            return
        yield Rows(cells, [*islice(kept, reader.line_num - before)], first_line + before, name, separator)


def _misquoted(rows: Rows, error: csv.Error) -> FileError:
    """The error for the row after `rows.cells`."""
    reader = split(rows.lines, rows.separator)
    good = max((reader.line_num for _ in islice(reader, len(rows.cells))), default=0)
    text = rows.lines[good].rstrip("\r\n")
    source = Source(rows.name, text, first_line=rows.first_line + good)
    if '"' not in text:
        return FileError(f"this row cannot be read: {error}", "shorten its cells", Span(source, 0, 0))
    hint = 'close the quote right before the separator, and write a quote inside a cell as ""'
    return FileError(
        "a quote in this row is not closed properly", hint, Span(source, text.index('"'), len(text))
    )
