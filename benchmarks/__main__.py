"""Times bnlang beside its peers: python -m benchmarks FOLDER [NAME...]"""

import argparse
import os
import platform
from importlib import import_module, metadata
from pathlib import Path

NAMES = sorted({path.stem for path in Path(__file__).parent.glob("[a-z]*.py")} - {"common"})

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("folder", type=Path, help="a folder of networks, such as the bnlearn repository")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}; by default all")

if __name__ == "__main__":
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"there is no benchmark {unknown.pop()}")
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in ("bnlang", "numpy", "pyagrum"))
    print(f"{versions}, Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    for name in options.names or NAMES:
        import_module(f"benchmarks.{name}").main(options.folder)
