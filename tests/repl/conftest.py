import pytest

from bnlang.interpreter.session import Session
from bnlang.repl.shell import Shell


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shell():
    return Shell(Session())


@pytest.fixture
def enter(shell, capsys):
    """Enters each input in turn, and gives the output and the errors of the last."""

    def enter(*inputs):
        for text in inputs:
            capsys.readouterr()
            shell.handle(text)
        return capsys.readouterr()

    return enter
