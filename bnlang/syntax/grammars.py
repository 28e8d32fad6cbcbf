"""Builds lark parsers from the files in grammar/."""

from pathlib import Path
from typing import Any

from lark import Lark

from bnlang.files import bundled


def parser(name: str, **options: Any) -> Lark:
    """The LALR parser for grammar/NAME.lark. Callers keep it: even from the cache it takes milliseconds."""
    grammar = (bundled("grammar") / f"{name}.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", cache=_cache_file(name), **options)


def _cache_file(name: str) -> str | bool:
    """Lark pickles its tables, so they go only to a folder that is this user's own."""
    from platformdirs import user_cache_dir

    folder = Path(user_cache_dir("bnlang"))
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)  # fails on a folder that belongs to someone else
    except OSError:
        return False
    return str(folder / f"{name}.tables")
