"""What the benchmarks share: the networks, timing, and tables in Markdown."""

import gzip
import tempfile
import time
from pathlib import Path


def networks(folder, names=None):
    """The BIF files of a folder by name, smallest first; only `names`, if given."""
    paths = sorted(folder.glob("*.bif*"), key=lambda path: path.stat().st_size)
    found = {path.name.split(".")[0]: path for path in paths}
    return {name: path for name, path in found.items() if names is None or name in names}


_scratch = tempfile.TemporaryDirectory(prefix="bnlang-benchmarks-")
SCRATCH = Path(_scratch.name)


def plain(path):
    """An uncompressed copy, for the peers."""
    if path.suffix != ".gz":
        return path
    copy = SCRATCH / path.stem
    copy.write_bytes(gzip.decompress(path.read_bytes()))
    return copy


def timed(work, *arguments, **options):
    """The seconds that a call takes, and its result."""
    start = time.perf_counter()
    result = work(*arguments, **options)
    return time.perf_counter() - start, result


def table(title, header, rows):
    def cell(value):
        if isinstance(value, float):
            return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        return "-" if value is None else str(value)

    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(map(cell, row))} |", flush=True)
