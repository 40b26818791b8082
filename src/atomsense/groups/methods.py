"""The names of the methods, importable without any heavy library."""

from enum import StrEnum


class Method(StrEnum):
    WATERFALL = "waterfall"
    NETWORK = "network"
    STEP_HYBRID = "step-hybrid"
    ATOM_HYBRID = "atom-hybrid"
    FUSED = "fused"


PAPER_METHODS = tuple(method for method in Method if method != Method.FUSED)
DEFAULT_METHOD = Method.FUSED
MIN_CONFIDENCE = 0.95  # the paper's target accuracy; answers below it need review
AUDIT_CONFIDENCE = 0.98  # the paper's threshold for doubting an existing assignment
# What a term comes with. Tables of predictions give its place in this list as `context`.
CONTEXTS = ("name only", "hierarchy without a known source", "known source", "known source and hierarchy")
KNOWN_SOURCE = CONTEXTS.index("known source")
