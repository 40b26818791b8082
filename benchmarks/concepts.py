"""`suggest` on typed names, beside text2term and Gilda on BC5CDR's diseases, and on MedMentions.

python benchmarks/concepts.py MODEL RELEASE [--bc5cdr dev.pubtator] [--rivals PYTHON] [--medmentions FOLDER]

MODEL is a model's folder and RELEASE an ingested open release. PYTHON has text2term and gilda installed.
FOLDER holds the RRF releases A and B.
"""

import argparse
import json
import random
import subprocess
import tempfile
import time
from pathlib import Path

import polars as pl

import atomsense
from atomsense.concepts.evaluation import outcomes, summarise
from atomsense.concepts.model import ConceptModel
from atomsense.encoders.names import NameEncoder
from atomsense.formats.annotations import read_annotations
from atomsense.groups.methods import MIN_CONFIDENCE
from atomsense.learning.folds import with_earlier_concepts
from atomsense.learning.pools import Pools
from atomsense.learning.splits import new_atoms
from atomsense.learning.terms import tidy
from atomsense.lexicon.index import COLUMNS
from atomsense.release.ingest import Filters, ingest
from atomsense.release.tables import Release

HEADINGS = 3_000


def asked(suggester, names):
    """The answers and the processor seconds, after a warm-up."""
    terms = tidy(pl.DataFrame({"name": names}))
    suggester(terms.head(5), Pools.of(terms.head(5)))
    start = time.process_time()
    return suggester(terms, Pools.of(terms)), time.process_time() - start


def swapped(name):
    places = [at for at in range(len(name) - 1) if name[at : at + 2].isalpha() and name[at] != name[at + 1]]
    at = random.Random(name).choice(places or [0])
    return name[:at] + name[at : at + 2][::-1] + name[at + 2 :]


def typed_names(model, release):
    headings = release.atoms().filter(pl.col("code").str.starts_with("D"), "preferred", source="MSH").collect()
    headings = headings.sort("aui").sample(HEADINGS, seed=1)
    for way, typed in {"in lower case": str.lower, "in capitals": str.upper, "two letters swapped": swapped}.items():
        found, seconds = asked(model.suggester(release), list(map(typed, headings["name"])))
        right = found["suggested_concept"].eq_missing(headings["concept"]).mean()
        doubtful = (found["concept_confidence"] < MIN_CONFIDENCE).mean()
        print(f"MeSH headings, {way}: {right:.1%} right, {doubtful:.1%} for review, {HEADINGS / seconds:,.0f} a second")


def diseases(model, release, pubtator, rivals):
    """The vocabulary is every name of the disorders that MeSH has."""
    mentions = {
        (annotated.document.text[mention.start : mention.end].lower(), f"MESH:{mention.concepts[0]}")
        for annotated in read_annotations(pubtator)
        for mention in annotated.mentions
        if mention.kind == "Disease" and len(mention.concepts) == 1
    }
    names, gold = map(list, zip(*sorted(mentions), strict=True))
    atoms = release.atoms().filter(pl.col("concept").str.starts_with("MESH:"), group="DISO").select(COLUMNS).collect()
    known = model.encoder.encode(atoms["name"])
    start = time.process_time()
    nearest = atoms["concept"].gather((model.encoder.encode(names) @ known.T).argmax(1))
    results = {"the encoder's nearest name": (nearest, time.process_time() - start)}
    found, seconds = asked(model.suggester_of(atoms, always_match=True), names)
    results["suggest --always-match"] = found["suggested_concept"], seconds
    if rivals:
        task = json.dumps({"vocabulary": atoms.select("concept", "name").rows(), "names": names})
        command = [rivals, Path(__file__).with_name("concepts_rivals.py")]
        results |= json.loads(subprocess.run(command, input=task, stdout=subprocess.PIPE, text=True, check=True).stdout)
    print(f"{len(names):,} distinct disease mentions, among {len(atoms):,} names")
    for method, (concepts, seconds) in results.items():
        right = sum(given == own for given, own in zip(concepts, gold, strict=True)) / len(gold)
        print(f"  {method}: {right:.1%}, {len(names) / seconds:,.0f} a second")


def medmentions(folder, scratch):
    old, new = (ingest(folder / name, scratch / name, Filters(), 0) for name in "AB")
    model = atomsense.train(old.folder, scratch / "model")
    atoms = with_earlier_concepts(new_atoms(new, old), new, old)
    print("MedMentions A -> B", *summarise(outcomes(model.concepts, atoms, old)), sep="\n  ")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for argument in ("model", "release", "--bc5cdr", "--rivals", "--medmentions"):
        parser.add_argument(argument, type=Path)
    given = parser.parse_args()
    concept_model = ConceptModel(given.model / "scorer", NameEncoder.open(given.model / "names"))
    typed_names(concept_model, Release(given.release))
    if given.bc5cdr:
        diseases(concept_model, Release(given.release), given.bc5cdr, given.rivals)
    if given.medmentions:
        with tempfile.TemporaryDirectory() as scratch:
            medmentions(given.medmentions, Path(scratch))
