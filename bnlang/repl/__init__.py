"""The interactive prompt, and the `%%bn` cell of Jupyter."""

from bnlang.interpreter.session import Session


def start(session: Session, opening: str | None = None) -> None:
    """Run the prompt until the user leaves. `opening` names a file or a library network to begin with."""
    from bnlang.repl.prompt import interact
    from bnlang.repl.shell import Shell

    interact(Shell(session, opening))
