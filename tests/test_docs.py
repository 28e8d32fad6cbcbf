"""Every example in the README and the docs runs, and prints what the page says it prints."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from bnlang.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+) ?([^\n]*)\n(.*?)^```\n", re.MULTILINE | re.DOTALL)


def assert_matches(output, shown):
    """`...` matches anything, and white space at the ends of lines does not count."""
    output, shown = (
        "\n".join(line.rstrip() for line in text.strip().splitlines()) for text in (output, shown)
    )
    pattern = ".*".join(re.escape(part.strip()) for part in shown.split("..."))
    if not re.fullmatch(pattern, output, re.DOTALL):
        assert output == shown


def bnlang(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def run_program(text, fails):
    Path("example.bn").write_text(text, encoding="utf-8")
    done = bnlang("run", "example.bn")
    assert bool(done.exit_code) == fails, f"{text}\n{done.output}"
    return done.output


def run_console(text):
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
        words = shlex.split(command.removeprefix("uv run "), comments=True)
        if words[0] == "bnlang":
            arguments = [
                x
                for word in words[1:]
                for x in (sorted(map(str, Path().glob(word))) if is_glob(word) else [word])
            ]
            done = bnlang(*arguments)
            if shown.strip():
                assert_matches(done.output, shown)
            else:
                assert done.exit_code == 0, done.output


def is_glob(word):
    return "*" in word and "(" not in word


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    text, namespace, output, end = page.read_text(encoding="utf-8"), {}, None, 0
    for block in BLOCK.finditer(text):
        language, flags, body = block.groups()
        if language == "text" and output is not None and not text[end : block.start()].strip():
            assert_matches(output, body)
        output, end = None, block.end()
        if flags.startswith("file="):
            Path(flags[5:]).parent.mkdir(parents=True, exist_ok=True)
            Path(flags[5:]).write_text(body, encoding="utf-8")
        elif language == "bn":
            output = run_program(body, fails=flags == "error")
        elif language == "python":
            exec(compile(body, page.name, "exec"), namespace)
        elif language == "console":
            run_console(body)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
