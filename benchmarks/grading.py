"""Grades a class of 500 with the example assignment, through the command line, and checks the marks."""

import csv
import subprocess
import sys
from pathlib import Path

from benchmarks.common import SCRATCH, table, timed
from bnlang.engines.runtime import Runtime
from bnlang.grading import handouts
from bnlang.grading.rubric import Rubric

STUDENTS = 500
EXAMPLE = Path(__file__).parents[1] / "examples" / "assignment" / "rubric.bn"


def _class(rubric, folder):
    """Each student's key; every third has a wrong answer, which costs 2 points."""
    folder.mkdir()
    expected = {}
    for index in range(STUDENTS):
        key = handouts.key(handouts.solve(rubric, student := f"s{index:03}", speaking=False))
        (folder / f"{student}.bn").write_text(key + "let q1 = 2\n" * (index % 3 == 0), encoding="utf-8")
        expected[student] = "18" if index % 3 == 0 else "20"
    return expected


def main(folder):
    fixed = SCRATCH / "fixed.bn"
    text = EXAMPLE.read_text(encoding="utf-8")
    fixed.write_text(text.replace("= pick(", "= max("), encoding="utf-8")
    rows = []
    for name, path in {"one for all": fixed, "one for each student": EXAMPLE}.items():
        submissions, marks = SCRATCH / f"class of {path.stem}", SCRATCH / "marks.csv"
        expected = _class(Rubric.read(path, Runtime()), submissions)
        command = [sys.executable, "-m", "bnlang", "grade", path, submissions, "--csv", marks]
        seconds, _ = timed(subprocess.run, command, stdout=subprocess.DEVNULL)
        with marks.open(newline="", encoding="utf-8") as stream:
            assert {row["student"]: row["score"] for row in csv.DictReader(stream)} == expected
        rows.append([name, seconds, 1000 * seconds / STUDENTS])
    table(f"Grading {STUDENTS} submissions of 13 assertions", ["variants", "seconds", "ms each"], rows)
