"""bnlang: a language and interpreter for discrete Bayesian networks."""

from bnlang.diagnostics import Error
from bnlang.model.results import Result

__all__ = ["Error", "Result"]
