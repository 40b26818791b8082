"""What the rankers learn from: atoms that are new to everything which gives the rankers their evidence."""

from dataclasses import dataclass

import polars as pl

from atomsense.encoders.names import NameEncoder
from atomsense.encoders.names_fit import Log, fit_names
from atomsense.encoders.names_settings import NameSettings
from atomsense.learning.splits import Sampling, new_atoms, withheld
from atomsense.release.tables import Release

REAL_PAIR = -1


@dataclass(frozen=True)
class Fold:
    """A holdout of the training release, or with the number `REAL_PAIR` its new atoms before the release before."""

    number: int
    release: Release  # where the known atoms are
    hidden: pl.Series  # the ids of that release's atoms which count as absent
    names: NameEncoder  # has seen no atom of `new`
    new: pl.DataFrame  # labelled terms, with `earlier`: the concepts of `release` that each belongs to, if any


def names_without_holdout(
    release: Release, sampling: Sampling, settings: NameSettings, log: Log | None = None
) -> NameEncoder:
    """An encoder of all sources' names, less the withheld concepts and the atoms that are held out by their ids."""
    atoms = _all_atoms(release)
    unseen = withheld(atoms["concept"]) | sampling.held_out_by_id(atoms)
    return fit_names(atoms.filter(~unseen), settings, sampling.seed, log)


def names_of_all(release: Release, settings: NameSettings, seed: int) -> NameEncoder:
    atoms = _all_atoms(release)
    return fit_names(atoms.filter(~withheld(atoms["concept"])), settings, seed)


def holdout_fold(release: Release, atoms: pl.DataFrame, sampling: Sampling, number: int, names: NameEncoder) -> Fold:
    """`atoms` are the release's training atoms, and `names` is `names_without_holdout` under the same sampling."""
    everything = _all_atoms(release)
    unseen = everything["aui"].filter(sampling.held_out_by_id(everything)).implode()
    whole = atoms["aui"].filter(sampling.holdout(atoms) | sampling.held_out_types(atoms)).implode()
    is_hidden = everything["aui"].is_in(unseen) | everything["aui"].is_in(whole) | withheld(everything["concept"])
    exists = pl.col("concept").is_in(everything["concept"].filter(~is_hidden).implode())
    new = atoms.filter(pl.col("aui").is_in(unseen), ~withheld(atoms["concept"]))
    earlier = pl.concat_list(pl.when(exists).then("concept")).list.drop_nulls()
    return Fold(number, release, everything["aui"].filter(is_hidden), names, new.with_columns(earlier=earlier))


def real_pair(release: Release, previous: Release, names: NameEncoder) -> Fold:
    """`names` is the encoder of the model of `previous`."""
    new = new_atoms(release, previous)
    new = with_earlier_concepts(new.filter(~withheld(new["concept"])), release, previous)
    return Fold(REAL_PAIR, previous, pl.Series("aui", [], pl.String), names, new)


def with_earlier_concepts(atoms: pl.DataFrame, release: Release, earlier: Release) -> pl.DataFrame:
    """Add `earlier`: the ids that an atom's concept had before, which is none if it is new. Concepts merge."""
    now = release.all_auis().join(atoms.lazy().select("concept"), on="concept", how="semi")
    before = earlier.all_auis().rename({"concept": "earlier"})
    by_atom = now.join(before, on="aui").select("concept", "earlier")
    by_id = before.select("earlier", concept="earlier").join(now, on="concept", how="semi").select("concept", "earlier")
    known = pl.concat([by_atom, by_id]).unique().sort("earlier").group_by("concept").agg("earlier").collect()
    return atoms.join(known, on="concept", how="left", maintain_order="left").with_columns(
        pl.col("earlier").fill_null([])
    )


def _all_atoms(release: Release) -> pl.DataFrame:
    return release.atoms().select("aui", "concept", "name", "group").drop_nulls(["aui", "concept", "name"]).collect()
