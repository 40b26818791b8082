"""The names of the methods, importable without any heavy library."""

from enum import StrEnum


class Method(StrEnum):
    WATERFALL = "waterfall"
    NETWORK = "network"
    STEP_HYBRID = "step-hybrid"
    ATOM_HYBRID = "atom-hybrid"


DEFAULT_METHOD = Method.ATOM_HYBRID
MIN_CONFIDENCE = 0.95  # the paper's target accuracy; answers below it need review
