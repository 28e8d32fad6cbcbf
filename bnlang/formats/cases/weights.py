"""A column of weights or counts, with decimal points or decimal commas."""

from collections.abc import Sequence

import numpy as np

from bnlang.diagnostics import FileError
from bnlang.formats.cases.cells import NUMBER, may_be_thousands, shown
from bnlang.model.tables import Floats

HEAVIEST = 1e100


class Weigher:
    """Reads `1.234` as a decimal only where the file has shown that to be its decimal mark."""

    def __init__(self, separator: str) -> None:
        self.marks = {"."} if separator == "," else set()

    def encode(self, cells: Sequence[str]) -> Floats:
        """The weights, with NaN for a cell that is none."""
        words = {cell: cell.strip() for cell in set(cells)}
        numbers = {cell: number for cell, word in words.items() if (number := NUMBER.fullmatch(word))}
        unsure = {cell for cell, number in numbers.items() if may_be_thousands(number[0])}
        self.marks |= {number[2] for cell, number in numbers.items() if number[2] and cell not in unsure}
        values = {
            cell: float(number[0].replace(",", "."))
            for cell, number in numbers.items()
            if cell not in unsure or self.marks == {number[2]}
        }
        weights = np.array([values.get(cell, np.nan) for cell in cells])
        return np.where((weights >= 0) & (weights <= HEAVIEST), weights, np.nan)

    @staticmethod
    def complaint(cell: str) -> FileError:
        word = cell.strip()
        if may_be_thousands(word):
            whole = word[:-4] + word[-3:]
            message = f"the weight {word} could be {whole} or a little over {word[:-4]}"
            return FileError(message, f"write {whole}, or {word}0")
        hint = "a weight is a number from 0 to 1e100, with no thousands separator"
        return FileError(f"{shown(cell)} is not a weight" if word else "this row has no weight", hint)
