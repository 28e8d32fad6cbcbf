import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

MODEL = "var A\ncpt A: 0.3\n"


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shell = InteractiveShell.instance()
    shell.display_formatter.active_types = ["text/plain", "text/html"]
    shell.run_line_magic("load_ext", "bnlang")
    yield shell
    shell.cleanup()
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()


def cell(notebook, text):
    with capture_output() as captured:
        outcome = notebook.run_cell(text)
    return outcome.success, [output.data for output in captured.outputs], captured.stdout


def test_cells_share_a_network_and_show_html(notebook):
    assert cell(notebook, f"%%bn\n{MODEL}assert P(+A) = 0.3") == (True, [], "")
    _, (table, picture), _ = cell(notebook, "%%bn\nP(A)\ndraw")
    assert "<table>" in table["text/html"]
    assert "true   0.3" in table["text/plain"]
    assert "<svg" in picture["text/html"]


def test_a_mistake_fails_the_cell_with_no_traceback(notebook):
    success, _, said = cell(notebook, "%%bn\nvar A\ncpt A: 3")
    assert not success
    assert said.startswith("<cell>:2:")
    assert "Traceback" not in said


def test_a_cell_can_start_afresh(notebook):
    outcomes = [cell(notebook, f"%%bn {line}\n{MODEL}")[0] for line in ("", "", "--new")]
    assert outcomes == [True, False, True]


def test_python_and_cells_reach_each_other(notebook):
    cell(notebook, f"%%bn net\n{MODEL}")
    cell(notebook, "p = %bn let x = 2; for i in 1..1 {x}")
    assert notebook.ev("net.posterior('A')['true'], float(p)") == (pytest.approx(0.3), 2)
    assert "not a network" in cell(notebook, "%%bn p\nvar B")[2]


@pytest.mark.parametrize("name", ["", "net"])
def test_a_failed_fresh_start_keeps_the_old_network(notebook, name):
    cell(notebook, f"%%bn {name}\n{MODEL}")
    assert not cell(notebook, f"%%bn --new {name}\nuse nothing")[0]
    assert cell(notebook, f"%%bn {name}\nassert P(+A) = 0.3") == (True, [], "")
