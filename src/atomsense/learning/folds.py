"""What the rankers learn from: atoms that are new to everything which gives the rankers their evidence."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from atomsense.release.tables import Release

if TYPE_CHECKING:
    from atomsense.encoders.names import NameEncoder

REAL_PAIR = -1


@dataclass(frozen=True)
class Fold:
    """A holdout of the training release, or with the number `REAL_PAIR` its new atoms before the release before."""

    number: int
    release: Release  # where the known atoms are
    hidden: pl.Series  # the ids of that release's atoms which count as absent
    names: "NameEncoder"  # has seen no atom of `new`
    new: pl.DataFrame  # labelled terms, with `earlier`: the concepts of `release` that each belongs to, if any
