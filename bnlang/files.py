"""Reading text, writing files atomically, and finding the files that ship with the package."""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from bnlang import limits
from bnlang.diagnostics import FileError, LimitError, Source, suggest

ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference


def bundled(folder: str) -> Path:
    """A data folder: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def library() -> dict[str, Path]:
    """The networks of the standard library, by name."""
    return {path.stem: path for path in sorted(bundled("stdlib_nets").glob("*.bn"))}


def extension(path: Path) -> str:
    """The extension that names the format: `.bif` for `Alarm.BIF.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def encoding_of(data: bytes, name: str) -> str:
    """The first of `ENCODINGS` that fits. The library's own ranking takes `¬a ∧ b` for Windows-1252."""
    from charset_normalizer import from_bytes

    fits = from_bytes(data, cp_isolation=ENCODINGS, threshold=float("inf"), preemptive_behaviour=False)
    if not fits:
        raise FileError(f"{name} is not a text file", "save it as plain text, in UTF-8")
    return min((match.encoding for match in fits), key=ENCODINGS.index)


def decode(data: bytes, name: str) -> str:
    """Text with no byte-order mark, and with `\\n` ending every line."""
    text = io.TextIOWrapper(io.BytesIO(data), encoding_of(data, name)).read().removeprefix("\ufeff")
    if "\0" in text:
        raise FileError(f"{name} is not a text file", "save it as plain text, in UTF-8")
    return text


@contextmanager
def reading(path: Path) -> Iterator[BinaryIO]:
    """The bytes of a file, decompressed if its name ends in `.gz`."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            yield cast(BinaryIO, stream)
    except FileNotFoundError:
        neighbours = (other.name for other in path.parent.glob("*"))
        hint = suggest(path.name, neighbours, "paths start from the folder of the file that names them")
        raise FileError(f"there is no file {path}", hint) from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        hint = "download it again, or drop the .gz from its name if it is not compressed"
        raise FileError(f"cannot decompress {path}: {error}", hint) from None
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}", "name a file that you may read") from None


def source_of(stream: BinaryIO, name: str, folder: Path = Path()) -> Source:
    data = stream.read(limits.FILE_BYTES + 1)
    if len(data) > limits.FILE_BYTES:
        raise LimitError(f"{name} holds more than {limits.FILE_BYTES >> 20} MB of text", "split the model")
    return Source(name, decode(data, name), folder)


def read_source(path: Path) -> Source:
    with reading(path) as stream:
        return source_of(stream, str(path), path.parent)


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """A stream that replaces `path` only once it is complete, compressed if the name ends in `.gz`."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{os.urandom(6).hex()}.tmp"
    try:
        if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
            with path.open("wb") as stream:
                yield stream
            return
        with draft.open("xb") as stream:
            if path.suffix.lower() == ".gz":
                with gzip.GzipFile("", "wb", 4, stream, mtime=0) as compressed:
                    yield cast(BinaryIO, compressed)
            else:
                yield stream
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    except OSError as error:
        hint = "name a file in a folder that exists and that you may write to"
        raise FileError(f"cannot write {path}: {error.strerror}", hint) from None
    finally:
        if draft.exists():
            draft.unlink()


def write_text(path: Path, text: str) -> None:
    with writing(path) as stream:
        stream.write(text.encode())
