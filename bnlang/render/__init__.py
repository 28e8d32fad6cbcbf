"""Results as text, JSON, Markdown, LaTeX, HTML and pictures. Each format is imported when it is needed."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

from bnlang.diagnostics import QueryError, listing
from bnlang.model.results import Result

if TYPE_CHECKING:
    from bnlang.render.blocks import Block

FORMATS = ("text", "json", "markdown", "latex", "html")


class Markup(Protocol):
    """A module that renders blocks, with the text that makes them a whole document."""

    OPENING: str
    CLOSING: str

    def render(self, blocks: Iterable["Block"]) -> Iterator[str]: ...


def markup(format: str) -> Markup:
    if format not in FORMATS:
        raise QueryError(f"there is no format {format}", f"choose {listing(FORMATS, last='or')}")
    return cast(Markup, import_module(f"{__name__}.{format}"))


def present(result: Result, format: str) -> str:
    """A result as a piece of a document. Text and HTML are for display, and cut very long tables short."""
    if format == "json":
        from bnlang.render import records

        return "".join(records.render(result)).removesuffix("\n")
    from bnlang.render.blocks import abridged, blocks

    said = abridged(blocks(result)) if format in ("text", "html") else blocks(result)
    return "\n".join(markup(format).render(said))


def export(result: Result, path: Path) -> None:
    """Draw a picture or a comparison into a file, in the format of its extension."""
    raise NotImplementedError
