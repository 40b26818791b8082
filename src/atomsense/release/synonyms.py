"""Which field of MRCONSO marks a source's synonyms: the one whose atoms nearly always share a concept.

It is SCUI in most sources, but GO, HPO and MedDRA have none, and MeSH's SDUI spans several concepts.
"""

import polars as pl

FIELDS = ("SCUI", "CODE", "SDUI")  # from the finest
MIN_AGREEMENT = 0.8  # editors move some of any source's synonyms to other concepts
SAMPLE = 4_000  # atoms of each source


def key_of(field: str) -> pl.Expr:
    """A field's value together with its source, as a 64-bit hash, which takes half the memory and time of text."""
    value = pl.col(field)
    return pl.when(value.is_not_null()).then(value.hash() ^ pl.col("SAB").hash(1)).alias(f"{field} key")


def synonym_fields(atoms: pl.DataFrame) -> dict[str, str]:
    """For each source that has one. `atoms` holds `source`, `concept`, `kept` and the key of each field."""
    sizes = dict(atoms["source"].filter(atoms["kept"]).drop_nulls().value_counts().rows())
    steps = {source: size // SAMPLE + 1 for source, size in sizes.items()}
    atoms = atoms.with_columns(step=pl.col("source").replace_strict(steps, default=1, return_dtype=pl.UInt64))
    fitting = []
    for field in FIELDS:
        key, concept = pl.col(f"{field} key"), pl.col("concept")
        records = (
            atoms.lazy()
            .filter("kept", key % pl.col("step") == 0)
            .group_by(key)
            .agg(pl.first("source"), later=pl.len() - 1, agreeing=(concept == concept.first()).sum() - 1)
        )
        totals = records.group_by("source").agg(pl.len(), pl.sum("later", "agreeing")).drop_nulls().collect()
        for source, count, later, agreeing in totals.rows():
            if agreeing >= MIN_AGREEMENT * later:
                is_rare = (count + later) * steps[source] < sizes[source] / 2
                joins_nothing = not later and field != "SCUI"
                fitting.append((is_rare, joins_nothing, FIELDS.index(field), source))
    best = {source: FIELDS[place] for *_, place, source in sorted(fitting, reverse=True)}
    return dict(sorted(best.items()))
