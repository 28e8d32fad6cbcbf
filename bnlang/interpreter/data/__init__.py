"""The statements that read and write cases: `learn`, `predict`, `from:` and `sample ... to`."""

from bnlang.formats.cases.writer import write_samples
from bnlang.interpreter.data.learning import Learner, learn
from bnlang.interpreter.data.prediction import predict_columns, predict_file
from bnlang.interpreter.data.samples import given_samples

__all__ = ["Learner", "given_samples", "learn", "predict_columns", "predict_file", "write_samples"]
