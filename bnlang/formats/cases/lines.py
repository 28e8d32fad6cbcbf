"""The lines of a text file of any size, read in one pass."""

import codecs
import io
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from bnlang import files
from bnlang.diagnostics import FileError, LimitError

CHUNK = 2**16  # bytes
LONGEST_LINE = 2**24  # characters

_SAVE_AS_CSV = "open it in a spreadsheet program and save it as CSV"
_NOT_TEXT = {
    b"PK\x03\x04": ("a workbook (.xlsx or .ods) or a zip archive", _SAVE_AS_CSV),
    b"\xd0\xcf\x11\xe0": ("an Excel workbook (.xls)", _SAVE_AS_CSV),
    b"\x1f\x8b": ("compressed", "add .gz to its name"),
}


def read_lines(path: Path, watch: Callable[[float], None]) -> Iterator[list[str]]:
    """Runs of whole lines, each with its line end. `watch` is told what part of the file is read."""
    rest, count = "", 0
    try:
        for text in _decoded(path, watch):
            *lines, rest = io.StringIO(rest + text, newline="").readlines() or [""]
            count += len(lines)
            yield lines
            if len(rest) > LONGEST_LINE:
                message = f"line {count + 1:,} of {path} has more than {LONGEST_LINE:,} characters"
                raise LimitError(message, "write one case a line")
    except UnicodeDecodeError as error:
        line = count + (rest.encode() + error.object[: error.start]).count(b"\n") + 1
        message = f"line {line:,} of {path} is not in {error.encoding}, as the lines before it are"
        raise FileError(message, "save the whole file in UTF-8") from None
    yield [rest]


def _decoded(path: Path, watch: Callable[[float], None]) -> Iterator[str]:
    """The text in pieces. ASCII fits every encoding, so the first piece with anything else decides."""
    with files.reading(path) as stream:
        size = path.stat().st_size if path.is_file() else 0
        chunk, decoder = stream.read(CHUNK), None
        for start, (kind, hint) in _NOT_TEXT.items():
            if chunk.startswith(start):
                raise FileError(f"{path} is {kind}, and not CSV", hint)
        while chunk:
            if decoder is None and not chunk.isascii():
                if b"\0" not in chunk:  # not UTF-16, so a line end is the end of a character
                    chunk += stream.readline(LONGEST_LINE)
                decoder = codecs.getincrementaldecoder(files.encoding_of(chunk, str(path)))()
            text = decoder.decode(chunk).removeprefix("\ufeff") if decoder else chunk.decode()
            if "\0" in text:
                raise FileError(f"{path} holds NUL characters", "save it as plain text, in UTF-8")
            yield text
            if size > CHUNK:
                watch(os.lseek(stream.fileno(), 0, os.SEEK_CUR) / size)
            chunk = stream.read(CHUNK)
        if decoder:
            decoder.decode(b"", final=True)
