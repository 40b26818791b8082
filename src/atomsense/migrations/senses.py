"""Sense models of formats 1 to 3. Those of 1 and 2 have learnt nothing about confidence."""

import re
from pathlib import Path

import polars as pl

from atomsense.lexicon.index import Lexicon
from atomsense.lexicon.keys import word_key
from atomsense.migrations.parts import converted, current
from atomsense.migrations.trie import atoms_of, entries_of, table
from atomsense.runtime.forks import fork_proof
from atomsense.runtime.kinds import MODEL_KINDS, SENSES_MODEL
from atomsense.runtime.mapped import write_mapped
from atomsense.runtime.storage import MANIFEST, link_or_copy, read_json
from atomsense.senses.annotator import DESCRIBED
from atomsense.senses.confidence import acronyms
from atomsense.senses.confidence.priors import Priors
from atomsense.senses.context.vocabulary import BEHAVIOURS, Vocabulary
from atomsense.senses.mentions import Kind
from atomsense.senses.model import SenseModel
from atomsense.text.normalising import normalise

LACKS = (
    "This model was trained by an earlier atomsense. It has no codes, finds names only as they are spelt, and gives "
    "any name with one sense a confidence of 1. Train it again for those."
)
SURE = {"any": 40.0}  # log odds
_NAME_IN_TRAIT = re.compile(r"(?<=\(')[^']+(?=', ')")


def open_senses(folder: Path) -> SenseModel:
    return fork_proof(_opened, folder)


def _opened(folder: Path) -> SenseModel:
    return SenseModel(current(folder, MODEL_KINDS[SENSES_MODEL], _migrate))


def _migrate(old: Path, version: int, out: Path) -> None:
    """The concepts keep their numbers, and the words their rows, since all that was learnt goes by those."""
    entries = entries_of(old / "index")
    with converted(old / "index", out / "index", "graph/*") as folder:
        Lexicon.build(atoms_of(old / "index", entries)).save(folder / "lexicon")
        write_mapped(table(old / "index/concepts").select("definition"), folder / "definitions")
    if version < 3:
        _without_confidence(old / "learnt", out / "learnt")
    else:
        _learnt(old / "learnt", entries, out / "learnt")
    if (old / "annotations").exists():
        _taught(old / "annotations", out / "annotations")


def _without_confidence(old: Path, out: Path) -> None:
    with converted(old, out, "*.npy", "windows.parquet", min_confidence=0, lacks=LACKS) as folder:
        unknown = dict.fromkeys(["capitals", *BEHAVIOURS], pl.lit(0, pl.Float32))
        write_mapped(_words(old).with_columns(**unknown), folder / "words")
        Priors(Vocabulary.empty(), SURE, usually_exact=1.0).save(folder)
        pl.DataFrame(schema=acronyms.SCHEMA).write_parquet(folder / "acronyms.parquet")
        acronyms.untrained_ranker(read_json(old / MANIFEST)["acronym_trust"]).save(folder / "acronyms.safetensors")
        pl.DataFrame(schema={"document": pl.String}).write_parquet(folder / "documents.parquet")


def _learnt(old: Path, entries: pl.DataFrame, out: Path) -> None:
    changed = entries.filter(pl.col("spelling") != pl.col("wording"))
    before, after = (_prior_keys(changed[column], changed["sense"]) for column in ("spelling", "wording"))
    keys = pl.DataFrame({"before": before, "after": after}).unique("before")
    indexed = table(old / "indexing").with_columns(pl.col("key").replace(keys["before"], keys["after"]))
    with converted(old, out, "*.npy", "*.parquet", "*.safetensors") as folder:
        write_mapped(_words(old), folder / "words")
        write_mapped(indexed.sort("key"), folder / "indexing")
        link_or_copy(old / "trust.json", folder / "priors.json")


def _prior_keys(wordings: pl.Series, senses: pl.Series) -> pl.Series:
    pairs = zip(wordings, senses, strict=True)
    return pl.Series([word_key(f"{wording}|{Kind.NAME:d}|{sense}") for wording, sense in pairs], dtype=pl.UInt64)


def _words(learnt: Path) -> pl.DataFrame:
    """Where several words now have one key, as `2` and `II` do, the commonest keeps it."""
    words = table(learnt / "words")
    words = words.with_columns(key=pl.Series(map(_rekeyed, words["key"]), dtype=pl.String))
    return words.with_columns(key=pl.when(pl.col("rank") == pl.min("rank").over("key")).then("key"))


def _taught(old: Path, out: Path) -> None:
    names, rates, concepts, codes = (table(old / name) for name in ("names", "rates", "concepts", "codes"))
    names = names.with_columns(key=pl.Series(map(_rekeyed, names["key"]), dtype=pl.String))
    traits = (_NAME_IN_TRAIT.sub(lambda name: _rekeyed(name[0]), trait) for trait in rates["trait"])
    rates = rates.with_columns(trait=pl.Series(traits, dtype=pl.String))
    with converted(old, out, "ranker.safetensors") as folder:
        names = names.group_by("key", "case").agg(pl.col("senses").explode().unique().sort())
        names.sort("key", "case").write_parquet(folder / "names.parquet")
        rates.group_by("trait").sum().sort("trait").write_parquet(folder / "rates.parquet")
        concepts.with_columns(codes["code"]).select(*DESCRIBED).write_parquet(folder / "concepts.parquet")


def _rekeyed(key: str) -> str:
    return normalise(key) or key  # a pause stays one
