"""The statements that read and write cases: `learn`, `predict`, `from:` and `sample ... to`."""

from bnlang.formats.cases.writer import write_samples

__all__ = ["write_samples"]
