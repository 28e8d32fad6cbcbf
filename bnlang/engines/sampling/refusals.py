"""The errors for evidence that no sample agrees with."""

from collections.abc import Iterator
from contextlib import contextmanager

from bnlang.diagnostics import ImpossibleEvidence, SamplingError
from bnlang.engines.exact.conflict import impossible
from bnlang.engines.runtime import Runtime
from bnlang.engines.sampling.forward import informed
from bnlang.model.network import Network
from bnlang.model.query import Engine, Evidence


@contextmanager
def naming_conflicts(network: Network, evidence: Evidence, runtime: Runtime) -> Iterator[None]:
    """Once a proposal has proved the evidence impossible, say which observations are to blame."""
    try:
        yield
    except ImpossibleEvidence:
        raise impossible(network, evidence, runtime) from None


def nothing_kept(engine: Engine, draws: int) -> SamplingError:
    if informed(engine):
        hint = "the evidence may be impossible; draw more samples, or let an exact engine decide"
    else:
        hint = "the evidence is too rare for so few samples of this kind; try: using importance"
    drawn = f"none of the {draws:,} samples agrees with" if draws > 1 else "the one sample contradicts"
    return SamplingError(f"{drawn} the evidence", hint)
