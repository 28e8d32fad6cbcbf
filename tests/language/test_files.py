"""`use`, and the files that programs read and write."""

import pytest

import bnlang

PARTS = """
let p = 0.2
network One
var R
cpt R: p
network Two
var S
cpt S: 2 * p
"""


def test_use_takes_only_the_model(holds, tmp_path):
    (tmp_path / "part.bn").write_text(
        'let p = 0.2\nvar R\ncpt R: p\nlet q = P(+R)\nobserve +R\nassert false\nsave "out.bif"\n'
        "for i in 1..2 { var Y[i]; cpt Y[i]: p; print i }"
    )
    holds('use "part.bn"\nassert P(+R, +Y[2]) = p^2\ncpt R: 0.5\nassert P(+R) = 0.5')
    assert not (tmp_path / "out.bif").exists()


def test_use_leaves_out_the_constants_that_rest_on_a_query(holds, errors, tmp_path):
    text = "let x = 0.5\nvar R\ncpt R: 0.2\nlet x = P(+R)\nlet y = 1 - x\n"
    (tmp_path / "part.bn").write_text(text + "var S\ncpt S: x")
    assert "runs no queries" in errors('use "part.bn"')[0].message
    (tmp_path / "part.bn").write_text(text)
    holds('use "part.bn"\nassert P(+R) = 0.2')


def test_use_chooses_among_networks(holds, errors, tmp_path):
    (tmp_path / "parts.bn").write_text(PARTS)
    assert "One and Two" in errors('use "parts.bn"')[0].message
    assert "did you mean Two" in errors('use Twoo from "parts.bn"')[0].hint
    holds('use Two from "parts.bn"\nassert P(+S) = 0.4')


def test_paths_start_from_the_file_that_names_them(holds, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/outer.bn").write_text('use "inner.bn"')
    (tmp_path / "sub/inner.bn").write_text("var R\ncpt R: 0.2")
    holds('use "sub/outer.bn"\nassert P(+R) = 0.2')


def test_a_mistake_in_a_used_file_is_placed_there(errors, tmp_path):
    (tmp_path / "part.bn").write_text("var R\ncpt R: 2")
    (error,) = errors('use "part.bn"\nquery P(R)')
    assert str(error.span).endswith("part.bn:2:8")


def test_a_clash_is_placed_at_the_use(errors, tmp_path):
    (tmp_path / "part.bn").write_text("var A, B\ncpt A, B: 0.5")
    (error,) = errors('use "part.bn"')
    assert (error.span.text, error.message) == ('"part.bn"', "part.bn declares A, which already exists")


def test_files_may_not_use_each_other_for_ever(errors, tmp_path):
    (tmp_path / "a.bn").write_text('use "b.bn"')
    (tmp_path / "b.bn").write_text('use "a.bn"')
    assert "a.bn -> b.bn -> a.bn" in errors('use "a.bn"')[0].message
    for depth in range(30):
        (tmp_path / f"{depth}.bn").write_text(f'use "{depth + 1}.bn"')
    assert "16 deep" in errors('use "0.bn"')[0].message


def test_a_file_is_read_after_the_program_writes_it(holds, tmp_path):
    (tmp_path / "copy.bif").write_text("stale")
    (tmp_path / "rows.csv").write_text("stale")
    holds(
        """network First
        use sprinkler
        save "copy.bif"
        network Second
        use "copy.bif"
        sample 5000 using prior(seed: 1) to "rows.csv"
        assert P(+Cloudy) = 0.5 within 0.05 using prior(from: "rows.csv")"""
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_program_as_editors_save_it(tmp_path, encoding, newline):
    text = "# Größe\nvar Größe, B\ncpt Größe:\t0.25\n\ncpt B | Größe {\n  true: 1\n  false: 0\n}\n"
    (tmp_path / "model.bn").write_bytes(text.replace("\n", newline).encode(encoding))
    assert bnlang.load(tmp_path / "model.bn").probability({"B": True}) == 0.25


def test_a_failed_write_leaves_the_old_file(errors, tmp_path):
    (tmp_path / "rows.csv").write_text("old")
    errors('cpt N: 0.5; cpt K: uniform; sample 5 given +A, -C to "rows.csv"')
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
