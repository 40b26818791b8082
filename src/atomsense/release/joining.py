"""Which concepts of a later source are concepts of the earlier ones. They are joined only on purpose."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from atomsense.errors import InputError
from atomsense.formats.obo import in_umls
from atomsense.release.tables import Tables

REVIEWED = "REVIEWED"  # the source of a curator's decisions
OWN_ATOM = "own-"  # begins the id of an atom from a user's own vocabulary
# A code such as a MeSH descriptor's spans several concepts, and stands for that of its main heading.
HEADINGS = ("PT", "MH", "NM", "SCN", "HT")
# An id with a prefix, and one of the UMLS or MedGen, means the same in every file.
GLOBAL_ID = r"^([A-Za-z][^:]*:.+|C\d{7}|CN\d+)$"


def source_of(path: Path) -> str:
    """In the form that `--source` takes."""
    return "_".join(path.stem.upper().replace(",", " ").split())


def known_ids(given: pl.Series, earlier: pl.LazyFrame, bare_codes: bool = False) -> dict[str, str]:
    """The concept of the `earlier` atoms that each id stands for, where there is just one.

    That is the concept's own id, or a source with its code or id: the UMLS has `HP:0001945` as a code, and `LAB:7` is
    the concept 7 of the source LAB. A curator may also decide on a bare code.
    """
    ids = given.unique().to_frame("concept")
    own = ids.lazy().join(earlier, on="concept", how="semi").collect()["concept"]
    spellings = [
        (curie, source, code)
        for curie in ids.filter(~pl.col("concept").is_in(own.implode()))["concept"]
        for source, in_source in [in_umls(curie)]
        if source or bare_codes
        for code in {curie, in_source, curie.partition(":")[2]}
    ]
    codes = pl.LazyFrame(spellings, dict.fromkeys(("given", "maker", "key"), pl.String), orient="row")
    is_makers = pl.col("source") == pl.col("maker")
    by_code = earlier.join(codes, left_on="code", right_on="key").filter(
        (pl.col("code") == pl.col("given")) | is_makers
    )
    by_id = earlier.join(codes, left_on="concept", right_on="key").filter(is_makers)
    heading = pl.col("term_type").is_in(HEADINGS).fill_null(False)
    by_code = by_code.filter(heading == heading.any().over("given", "source"))
    found = pl.concat(atoms.select("given", "concept") for atoms in (by_code, by_id)).unique()
    return dict(zip(own, own, strict=True)) | dict(found.unique("given", keep="none").collect().rows())


def resolved(vocabulary: Tables, earlier: pl.LazyFrame) -> Tables:
    """A vocabulary whose concepts go by the ids that the `earlier` atoms have for them."""
    known_as = known_ids(vocabulary.atoms.select("concept").collect().to_series(), earlier)

    def renamed(table: pl.LazyFrame, *columns: str) -> pl.LazyFrame:
        return table.with_columns(pl.col("concept", *columns).replace(known_as))

    return replace(
        vocabulary,
        atoms=renamed(vocabulary.atoms),
        all_auis=renamed(vocabulary.all_auis),
        relations=renamed(vocabulary.relations, "other").filter(pl.col("concept") != pl.col("other")),
        definitions=renamed(vocabulary.definitions),
    )


def refuse_chance_joins(later: pl.LazyFrame, earlier: pl.LazyFrame, path: Path) -> None:
    """Two vocabularies that each number their concepts share ids by chance."""
    ours, theirs = _with_local_ids(later.filter(~pl.col("decided"))), _with_local_ids(earlier)
    shared = ours.join(theirs, on="concept", how="semi", maintain_order="left").collect()
    if shared.is_empty():
        return
    known = theirs.join(shared.lazy(), on="concept", how="semi").collect()
    meant = pl.concat([_sharing_a_name(shared, known), _sharing_a_source(shared, known, path)])
    doubtful = shared.join(meant, on="concept", how="anti", maintain_order="left")
    doubtful = doubtful.join(
        known.unique("concept", keep="first"), on="concept", suffix="_before", maintain_order="left"
    )
    serial_here = _is_serial(doubtful["concept"], ours)
    serial_there = _is_serial(doubtful["concept"], theirs)
    is_number = pl.col("concept").str.contains(r"^\d+$")
    # An id such as L001 is given on purpose, unless users have made up both series.
    both_made_up = pl.col("own") & pl.col("own_before") & serial_here & serial_there
    if len(clashes := doubtful.filter((is_number & (serial_here | serial_there)) | both_made_up)):
        clash = clashes.row(0, named=True)
        raise InputError(
            f"{path}: its concept {clash['concept']} is {clash['name']!r}, but in {clash['source_before']} it is "
            f"{clash['name_before']!r}, and each seems to number its own concepts ({clashes['concept'].n_unique():,} "
            f"ids clash). To keep them apart, give one's ids a prefix, as in {clash['source']}_{clash['concept']}. "
            f"To add names to the known concept, write {clash['source_before']}:{clash['concept']}."
        )


def _with_local_ids(atoms: pl.LazyFrame) -> pl.LazyFrame:
    local = atoms.filter(~pl.col("concept").str.contains(GLOBAL_ID))
    return local.select("concept", "source", "name", own=pl.col("aui").str.starts_with(OWN_ATOM))


def _sharing_a_name(later: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
    keys = pl.col("concept"), pl.col("name").str.to_lowercase()
    return later.join(earlier, on=keys, how="semi").select("concept")


def _sharing_a_source(later: pl.DataFrame, earlier: pl.DataFrame, path: Path) -> pl.DataFrame:
    """A source that only a file's name gave may be chance too, unless some name shows it to be the same vocabulary."""
    alike = later.join(earlier, on=["concept", "source"], how="semi")
    if _sharing_a_name(alike, earlier).is_empty():
        # An ingested release does not say how its sources got their names.
        alike = alike.clear() if path.is_dir() else alike.filter(pl.col("source") != source_of(path))
    return alike.select("concept")


def _is_serial(ids: pl.Series, atoms: pl.LazyFrame) -> pl.Series:
    """Whether each id is the first of a series, or the atoms have the number before or after it."""
    series = pl.col("concept").str.replace(r"\d+$", "")
    number = pl.col("concept").str.extract(r"(\d+)$").cast(pl.Int128, strict=False)
    taken = atoms.select(pl.struct(series=series, number=number)).unique().collect().to_series().implode()
    beside = (pl.struct(series=series, number=number + step).is_in(taken) for step in (-1, 1))
    is_first = (series == "") & (number <= 1)
    return ids.to_frame().select(number.is_not_null() & pl.any_horizontal(is_first, *beside)).to_series()
