"""Finds each student's file, and reads its bytes."""

import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from bnlang import files, formats
from bnlang.diagnostics import Error, FileError, Span, listing
from bnlang.grading.variants import identity

STARTER = "answers.bn"
MOST_BYTES = 16 * 2**20  # in one submission


class Entry(NamedTuple):
    """A student, and their file or why there is none."""

    student: str
    path: Path
    problem: str | None = None

    def read(self) -> bytes:
        """Errors here are shown to the student, so they name no other file."""
        name = self.path.name
        if self.problem:
            raise FileError(self.problem)
        if self.path.is_symlink():
            raise FileError(f"{name} is a link to another file", "hand in the file itself")
        if not self.path.is_file():
            raise FileError(f"{name} is not a file" if self.path.exists() else f"the file {name} is missing")
        try:
            with files.reading(self.path) as stream:
                data = stream.read(MOST_BYTES + 1)
        except Error:
            raise FileError(f"cannot read {name}", "hand it in again, as plain text") from None
        if len(data) > MOST_BYTES:
            raise FileError(f"{name} is larger than the limit of {MOST_BYTES >> 20} MB")
        return data


def entries(
    paths: Sequence[Path], alone: bool, ours: Collection[Path], given: Collection[str]
) -> list[Entry]:
    """A lone folder is a class, unless it is to be marked `alone`. Any other folder is one student's.

    `ours` has the instructor's own files, and `given` the names of those that students got.
    """
    if len(paths) == 1 and paths[0].is_dir():
        folder = paths[0].resolve() if paths[0].is_symlink() else paths[0]
        paths = [folder] if alone else [x for x in _listed(folder) if not _is_ours(x, ours)]
        if not paths:
            raise FileError(
                f"there are no submissions in {folder}", "put a file or a folder there for each student"
            )
    paths = list(dict.fromkeys(paths))
    names = [_student(path) for path in paths]
    for clearer in (_folder_name, str):
        counts = Counter(map(identity, names))
        apart = len({path.parent for path in paths}) > 1 or clearer is str
        names = [
            clearer(p) if counts[identity(n)] > 1 and apart else n for p, n in zip(paths, names, strict=True)
        ]
    return [
        _in_folder(name, path, given) if _is_folder(path) else Entry(name, path)
        for name, path in zip(names, paths, strict=True)
    ]


def ids_in(path: Path) -> list[str]:
    """One a line. A spreadsheet's whole row would silently draw another variant than its ID does."""
    source = files.read_source(path)
    if separator := re.search(r"[,;\"]|(?<=\S)\t+(?=\S)", source.text):
        hint = "keep only the IDs, one a line, with no heading or quotes"
        raise FileError("this line holds more than an ID", hint, Span(source, *separator.span()))
    return source.text.split("\n")


def _is_ours(path: Path, ours: Collection[Path]) -> bool:
    return not path.is_symlink() and path.resolve() in ours


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _listed(folder: Path) -> list[Path]:
    try:
        return sorted(x for x in folder.iterdir() if not x.name.startswith((".", "__MACOSX")))
    except OSError as error:
        raise FileError(f"cannot read {folder.name}: {error.strerror}") from None


def _stem(name: str) -> str:
    """`j.smith` for `j.smith.bn.txt`."""
    stem, suffix = os.path.splitext(name)  # noqa: PTH122 (the same in every Python)
    return _stem(stem) if suffix.lower() in (*formats.FORMATS, ".txt", ".gz") else name


def _folder_name(path: Path) -> str:
    return path.absolute().parent.resolve().name


def _student(path: Path) -> str:
    if path.is_dir():
        return path.name if path.name not in ("", "..") else path.resolve().name
    return _folder_name(path) if _stem(path.name).lower() == _stem(STARTER) else _stem(path.name)


def _in_folder(student: str, folder: Path, given: Collection[str]) -> Entry:
    found = [folder]
    try:
        for path in found:
            found += _listed(path) if _is_folder(path) else ()
    except Error as error:
        return Entry(student, folder, error.message)
    found = [path for path in found if not _is_folder(path) and path.name not in given]
    for fitting in (
        [path for path in found if _stem(path.name).lower() == _stem(STARTER) and ".bn" in path.name.lower()],
        [path for path in found if path.name.lower().endswith((".bn", ".bn.txt"))],
        [path for path in found if files.extension(path) in formats.FORMATS],
        found if len(found) == 1 else [],
    ):
        if len(fitting) == 1:
            return Entry(student, fitting[0])
        if fitting:
            names = listing(str(path.relative_to(folder)) for path in fitting)
            return Entry(student, folder, f"there are several files to mark: {names}; name one {STARTER}")
    return Entry(student, folder, "the submission is missing: there is no .bn file in its folder")
