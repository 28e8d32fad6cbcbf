"""`bnlang test`, the Gradescope autograder, and grading on a cluster."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest


def test_assertions_are_summed_up(course):
    course.write("work/good.bn", course.lawns + "query P(H)\nfor i in 1..2 { assert P(+H) = 0.344 }")
    course.write(
        "work/week/<a&b>.bn.txt", 'var "\x1b<"; cpt "\x1b<": 0.5\nassert P(+"\x1b<") = 0.25\nassert true'
    )
    course.write("work/.drafts/old.bn", "assert false")
    assert course("test", "work/good.bn").exit_code == 0
    assert course("test", "work").exit_code == 1
    course.write("work/broken.bn", "cpt A: 0.5")
    result = course("test", "work", "--junit", "report.xml")
    assert result.exit_code == 2
    assert result.stdout.startswith("work/broken.bn E\nwork/good.bn ..\nwork/week/<a&b>.bn.txt F.\n")
    assert "1 failed, 3 passed, 1 error in" in result.stdout and "0.656" not in result.stdout
    root = ElementTree.parse("report.xml").getroot()
    assert [root.get(name) for name in ("tests", "failures", "errors")] == ["5", "1", "1"]
    assert len(root.findall("testsuite/testcase")) == 5
    assert "0.25" in root.find(".//failure").text and "no variable A" in root.find(".//error").text


def test_nothing_to_test_is_an_error(course):
    Path("empty").mkdir()
    assert course("test", "empty").exit_code == course("test", "lost.bn").exit_code == 2


def test_a_rubric_runs_on_its_own_key(course):
    assert course("check", "rubric.bn").output == ""
    assert "let q1 = 0.344" in course("run", "rubric.bn").stdout
    assert "5 passed" in course("test", "rubric.bn").stdout
    course.write("rubric.bn", course.rubric.replace(" < ", " > "))
    assert course("run", "rubric.bn").exit_code == course("test", "rubric.bn").exit_code == 1


@pytest.mark.skipif(not shutil.which("bash"), reason="the autograder is a Bash script")
def test_the_autograder_runs_in_gradescopes_layout(course, tmp_path):
    course.write("nets/key.bn", "var A; cpt A: p")
    rubric = (
        'let p = pick(1..99) / 100\nuse "../nets/key.bn"\nquestion "Q" (points: 2) { assert same_tables() }'
    )
    course.write("my week/rubric.bn", rubric + '\nquestion "R" { assert answer(q) = 1 }')
    course("handout", "my week/rubric.bn", "--student", "ann@example.edu")
    assert course("autograder", "my week/rubric.bn").exit_code == 0
    root = tmp_path / "autograder"
    with zipfile.ZipFile("autograder.zip") as archive:
        archive.extractall(root / "source")
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
    assert {"setup.sh", "requirements.txt"} < {path.name for path in (root / "source").iterdir()}
    shutil.rmtree("nets")
    shutil.copy(root / "source/run_autograder", root)
    course.write(
        root / "submission/hw.bn", Path("solutions/ann@example.edu/key.bn").read_text() + "let q = 2"
    )
    users = [{"email": "zed@example.edu", "id": 1}, {"email": "Ann@example.edu", "id": 2}]
    course.write(root / "submission_metadata.json", json.dumps({"users": users}))
    with (root / "source/lib/bnlang/__init__.py").open("a") as stream:
        stream.write("import sys; print('the packed copy', file=sys.stderr)")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "run_autograder"], cwd=root, env=os.environ | {"PATH": path}, capture_output=True
    )
    assert done.returncode == 0 and done.stderr.count(b"the packed copy") == 2, done.stderr
    results = json.loads((root / "results/results.json").read_text())
    assert (results["score"], results["output_format"]) == (2, "text")
    assert [(x["name"], x["score"], x["max_score"], x["status"]) for x in results["tests"]] == [
        ("Q", 2, 2, "passed"),
        ("R", 0, 1, "failed"),
    ]


def test_a_variant_is_not_guessed_where_gradescope_names_no_one(course):
    course.write("rubric.bn", "let p = pick(1, 2)\n" + course.rubric)
    course.write("meta.json", '{"users": [{"email": "a@example.edu", "sid": null}]}')
    result = course("grade", "rubric.bn", "solution.bn", "--metadata", "meta.json", "--id", "sid")
    assert result.exit_code == 2 and "no student's sid" in result.stderr


def test_a_cluster_gives_the_same_marks(confined):
    distributed = pytest.importorskip("distributed")
    paths = [confined.write("ann.bn", confined.right), confined.write("bob.bn", confined.lawns), "lost.bn"]
    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        records = confined.records("rubric.bn", *paths, "--cluster", cluster.scheduler_address)
    assert [record["score"] for record in records] == [8, 7, 0]


@pytest.mark.parametrize(
    "words",
    [
        "test --junit ann.bn bob.bn",
        "grade rubric.bn --gradescope ann.bn bob.bn",
        "autograder rubric.bn ann.bn",
        "grade rubric.bn bob.bn --csv same --gradescope same",
    ],
)
def test_an_output_never_takes_the_place_of_a_program_or_of_another_output(course, words):
    ann, _ = (course.write(name, course.right) for name in ("ann.bn", "bob.bn"))
    assert course(*words.split()).exit_code == 2
    assert ann.read_text() == course.right
