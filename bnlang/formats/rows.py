"""Tables whose rows are labelled with their parents' states, as in BIF and DSC."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice, product
from math import prod

import numpy as np
from numpy.typing import NDArray

from bnlang.diagnostics import FileError, Span, listing
from bnlang.formats import runs
from bnlang.formats.draft import Draft, Family, check_count
from bnlang.model.tables import Floats

_ROW = re.compile(r'\(((?:[^()";]++|"[^"\n]*")*+)\)\s*+[:=]?([^;]*+);')
_NAME = re.compile(r'"([^"\n]*)"|([^\s,|]+)')


def names(text: str, count: int | None = None) -> list[str]:
    """A list of names. Where commas separate the `count` that is expected, bare names may hold spaces."""
    if '"' in text:
        return [quoted or bare for quoted, bare in _NAME.findall(text)]
    if text.count(",") + 1 == count:
        return [name.strip() for name in text.split(",")]
    return text.replace(",", " ").replace("|", " ").split()


class Rows:
    """The rows of one table. `positions` gives, for each parent, the state that each label stands for."""

    def __init__(self, family: Family, positions: Sequence[Mapping[str, int]]) -> None:
        self.family, self.positions = family, positions
        self.labels: list[str] = []
        self.cells: list[str] = []
        self.default: tuple[Floats, Span] | None = None
        self._runs: list[tuple[str, int]] = []

    def add(self, run: str, start: int) -> None:
        """Add a run of rows such as `(a, b) 0.1, 0.9;`."""
        labels, cells = zip(*_ROW.findall(run), strict=True)
        self.labels += labels
        self.cells += cells
        self._runs.append((run, start))

    def set_default(self, text: str, span: Span) -> None:
        if self.default:
            raise FileError(f"{self.family} has a second default row", "remove one of them", span)
        values = runs.numbers(text, span)
        check_count(f"the default row of {self.family.child}", values.size, self.family.child.size, span)
        self.default = values, span

    def finish(self, draft: Draft) -> None:
        lines = self._lines()
        values = self._values()
        if self.default:
            values = np.vstack([values, self.default[0]])
        elif lines.min() < 0:
            missing = np.flatnonzero(lines < 0)
            others = f", as are {len(missing) - 1:,} more" if len(missing) > 1 else ""
            message = f"{self.family.row(int(missing[0]))} is missing{others}"
            raise FileError(message, "give a row for each joint state of the parents", self.family.span)
        draft.table(self.family, values[lines], lambda row: self._place(int(lines[row])))

    def _place(self, line: int) -> Span:
        if line < 0 and self.default:
            return self.default[1]
        spans = (
            Span(self.family.span.source, start + row.start(), start + row.end())
            for run, start in self._runs
            for row in _ROW.finditer(run)
        )
        return next(islice(spans, line, None))

    def _values(self) -> Floats:
        size, text = self.family.child.size, "".join(self.cells)
        if self.cells and not runs.may_underflow(text) and all(map(str.strip, self.cells)):
            try:
                values = np.loadtxt(
                    self.cells, delimiter="," if "," in text else None, comments=None, ndmin=2
                )
                if values.shape == (len(self.cells), size) and np.abs(values).max() < 2:
                    return values
            except ValueError:
                pass
        return np.array([self._row_values(line) for line in range(len(self.cells))]).reshape(-1, size)

    def _row_values(self, line: int) -> Floats:
        values = runs.numbers(self.cells[line], self.family.span)
        if values.size != self.family.child.size:
            what = f"this row of {self.family.child}"
            check_count(what, values.size, self.family.child.size, self._place(line))
        return values

    def _lines(self) -> NDArray[np.intp]:
        """For each row of the table, which of the rows in the file gives it; -1 if none does."""
        sizes = [parent.size for parent in self.family.parents]
        lines = [-1] * prod(sizes)
        for line, label in enumerate(self.labels):
            for states in product(*self._states(label, line)):
                row = 0
                for state, size in zip(states, sizes, strict=True):
                    row = row * size + state
                if lines[row] >= 0:
                    hint = f"remove this one, or the one on line {self._place(lines[row]).line}"
                    raise FileError(f"{self.family.row(row)} is given twice", hint, self._place(line))
                lines[row] = line
        return np.array(lines)

    def _states(self, label: str, line: int) -> list[Sequence[int]]:
        words, parents = names(label, len(self.positions)), self.family.parents
        if len(words) != len(parents):
            message = f"this row of {self.family.child} has {len(words)} labels for {len(parents)} parents"
            raise FileError(message, "give one state of each parent", self._place(line))
        states: list[Sequence[int]] = []
        for word, parent, positions in zip(words, parents, self.positions, strict=True):
            if word not in positions and word != "*":
                hint = f"its labels are {listing(positions, 12)}"
                raise FileError(f"{parent} has no state {word[:40]!r}", hint, self._place(line))
            states.append([positions[word]] if word in positions else range(parent.size))
        return states
