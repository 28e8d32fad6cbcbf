"""The one reader of CSV files of cases. It streams: a file of any length takes the same memory."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnlang.diagnostics import Error, FileError, listing, suggest
from bnlang.engines.runtime import Runtime
from bnlang.formats.cases.cells import MISSING, UNKNOWN, Coder, Codes, fold, shown
from bnlang.formats.cases.header import HEAD, HeaderError, find_header, match_columns, misspelt
from bnlang.formats.cases.lines import read_lines
from bnlang.formats.cases.rows import Rows, read_rows
from bnlang.formats.cases.weights import Weigher
from bnlang.model.tables import Floats
from bnlang.model.variable import Variable

BLOCK_CELLS = 2**15  # few enough for the cache; a wide file takes more, to have some rows in a block


class Block(NamedTuple):
    """Some cases: a column of codes for each variable read, and their text, row after row."""

    codes: dict[str, Codes]
    text: list[str]
    rows: Rows
    kept: Sequence[int]  # each case's index in `rows`

    @property
    def size(self) -> int:
        return len(self.kept)

    def holding(self, code: int) -> NDArray[np.bool_]:
        """Which cases have `code` in some column."""
        found = np.zeros(self.size, bool)
        for codes in self.codes.values():
            found |= codes == code
        return found

    def first(self, code: int, case: int) -> str:
        """The first variable that has `code` in a case."""
        return next(name for name, codes in self.codes.items() if codes[case] == code)


class CaseFile:
    """A file's header, and then its cases in blocks, once. Only the columns in `coders` are read."""

    def __init__(self, path: Path, variables: Sequence[Variable], runtime: Runtime) -> None:
        self.path, self.variables = path, {variable.name: variable for variable in variables}
        lines = chain.from_iterable(read_lines(path, partial(runtime.report, f"reading {path.name}")))
        head = list(islice(lines, HEAD))
        self._header = find_header(head, str(path), variables)
        self._start = self._header.first_line + len(self._header.lines)
        self._lines = chain(head[self._start - 1 :], lines)
        self.header = self._header.cells[0]
        self.columns = self._match(list(self.variables))
        self.coders = {name: Coder(self.variables[name]) for name in self.columns}
        self.count = self.empty = self.short = 0  # rows so far: cases, empty ones, and cases cut short
        self._first_short = ""
        self._weight: int | None = None
        self._weigher = Weigher(self._header.separator)

    def _match(self, names: Sequence[str]) -> dict[str, int]:
        try:
            return match_columns(self.header, names)
        except HeaderError as error:
            raise error.at(self._header.span(0, error.column)) from None

    def blocks(self, size: int) -> Iterator[Block]:
        """The cases, at most `size` at a time."""
        for rows in read_rows(self._lines, self._start, str(self.path), self._header.separator, size):
            block = self._block(rows)
            self.count += block.size
            if block.size:
                yield block

    def _block(self, rows: Rows) -> Block:
        width = len(self.header)
        lone = [""] if width == 1 else None  # `""` is how a file of one column writes a missing cell
        kept = [i for i, row in enumerate(rows.cells) if any(map(str.strip, row)) or row == lone]
        self.empty += len(rows.cells) - len(kept)
        text: list[str] = []
        for index in kept:
            row = rows.cells[index]
            text += row if len(row) == width else self._fitted(rows, index)
        codes = {name: coder.encode(text[self.columns[name] :: width]) for name, coder in self.coders.items()}
        return Block(codes, text, rows, kept)

    def _fitted(self, rows: Rows, index: int) -> list[str]:
        """A row of another length than the header, padded or without its empty tail."""
        row, width = rows.cells[index], len(self.header)
        if "".join(row[width:]).strip():
            hint = f"name every column in the header, and quote a cell that holds {shown(rows.separator)}"
            if len(row) == width + 1 and index == self.count == 0:
                hint += "; if the first cells are R's row names, write the file with row.names = FALSE"
            message = f"this row has {len(row)} cells, but the header has {width}"
            raise FileError(message, hint, rows.span(index, width))
        if any(self.header[len(row) :]):
            self.short += 1
            self._first_short = self._first_short or f"{rows.span(index, 0).line:,}"
        return (row + [""] * width)[:width]

    def unknown_state(self, block: Block, case: int) -> Error:
        name = block.first(UNKNOWN, case)
        cell = block.text[case * len(self.header) + self.columns[name]]
        return self.place(self.coders[name].complaint(cell), block, case, UNKNOWN)

    def place(self, error: Error, block: Block, case: int, code: int | None = None) -> Error:
        """The error, placed at a case's first cell that has `code`, or at its start."""
        column = 0 if code is None else self.columns[block.first(code, case)]
        return error.at(block.rows.span(block.kept[case], column))

    def checked(self, complete: str | None = None) -> Iterator[Block]:
        """The blocks, refusing unknown states; with `complete`, which is the hint, missing cells too."""
        width = len(self.header)
        for block in self.blocks(max(BLOCK_CELLS // width, min(256, 32 * BLOCK_CELLS // width), 1)):
            for case in np.flatnonzero(block.holding(UNKNOWN))[:1].tolist():
                raise self.unknown_state(block, case)
            for case in np.flatnonzero(block.holding(MISSING))[:1].tolist() if complete else ():
                error = FileError(f"{self.variables[block.first(MISSING, case)]} is missing here", complete)
                raise self.place(error, block, case, MISSING)
            yield block
        if not self.count:
            raise FileError(f"{self.path} has no rows below its header", "add a row for each case")

    def weigh_by(self, name: str) -> None:
        """Take the weights from the column of that name."""
        self._weight = self._match([name]).get(name)
        if self._weight is None:
            hint = suggest(name, self.header, f"its columns are {listing(map(shown, self.header))}")
            raise FileError(f"{self.path} has no column {shown(name)}", hint, self._header.span(0, 0))
        if self._weight in self.columns.values():
            message = f"the column {shown(name)} holds a variable, so it cannot hold the weights"
            raise FileError(
                message, "give the weights a name of their own", self._header.span(0, self._weight)
            )

    def weights(self, block: Block) -> Floats | None:
        if self._weight is None:
            return None
        cells = block.text[self._weight :: len(self.header)]
        weights = self._weigher.encode(cells)
        for case in np.flatnonzero(np.isnan(weights))[:1].tolist():
            raise self._weigher.complaint(cells[case]).at(block.rows.span(block.kept[case], self._weight))
        return weights

    @property
    def others(self) -> list[str]:
        """The names of the columns that hold neither a variable nor the weights."""
        used = {*self.columns.values(), self._weight}
        return [cell.strip() for column, cell in enumerate(self.header) if column not in used and fold(cell)]

    def remarks(self) -> Iterator[str]:
        """What a reader of the results should know about the file, once it has been read."""
        if others := self.others:
            guesses = misspelt(others, [name for name in self.variables if name not in self.columns])
            words = [
                f"{shown(cell)} (did you mean {self.variables[name]}?)" for cell, name in guesses.items()
            ]
            words += [shown(cell) for cell in others if cell not in guesses]
            yield f"columns that name no variable: {listing(words)}"
        if self.short:
            yield (
                f"rows with fewer cells than the header: {self.short:,}, the first on line "
                f"{self._first_short}; their last cells count as missing"
            )
