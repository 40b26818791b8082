"""The names of the methods and relation subsets, importable without any heavy library."""

from enum import StrEnum

SUBSETS = ("PAR/CHD", "RB/RN", "SIB", "RO")


class Method(StrEnum):
    COMBINED = "combined"
    PAGERANK = "pagerank"
    AUTO_SUBSET = "auto-subset"
    PERSONALISED = "personalised"
    PROFILES = "profiles"
    ENCODER = "encoder"


DEFAULT_METHOD = Method.COMBINED
