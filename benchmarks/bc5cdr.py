"""Score a sense model on BC5CDR: python benchmarks/bc5cdr.py FOLDER [train|dev] [--model M] [--mmlite RELEASE]

FOLDER holds train.pubtator, dev.pubtator and initials.jsonl. Choose on train, and report on dev.
"""

import argparse
import tempfile
from pathlib import Path

import baselines
import polars as pl
from mentions import HEAD, read_gold, report

import atomsense
from atomsense.learning.metrics import calibration_error
from atomsense.release.semantic_types import GROUP_OF_TYPE
from atomsense.senses.evaluation import answers
from atomsense.senses.fit import teach

GROUPS = ["CHEM", "DISO"]
# BC5CDR's chemicals are small molecules: not proteins, and not classes of drugs named by what they do.
TYPES = ["T109", "T114", "T196", "T197", *(tui for tui, group in GROUP_OF_TYPE.items() if group == "DISO")]
FILTERS = {
    "`--group CHEM,DISO --source MSH`": {"groups": GROUPS, "sources": ["MSH"]},
    "`--type` for disorders and small molecules, `--source MSH`": {"types": TYPES, "sources": ["MSH"]},
}
SURE = 0.98


def initials(senses, folder, part, documents):
    instances = pl.read_ndjson(folder / "initials.jsonl").with_columns(
        document=pl.col("id").str.split(":").list.first(), benchmark=pl.lit("initials"), part=pl.lit(part), term="id"
    )
    given = answers(senses, instances.filter(pl.col("document").is_in([document.id for document in documents])))
    print(f"| Method, {given['instance'].n_unique()} instances | Accuracy | Calibration error |\n|---|---|---|")
    for (method,), rows in given.group_by("method", maintain_order=True):
        error = calibration_error(rows["confidence"], rows["right"])
        print(f"| {method} | {rows['credit'].mean():.1%} | {error:.3f} |")


def score(label, senses, documents, gold, **options):
    """Returns a line on the sure mentions at the spans that BC5CDR marks."""
    found = senses.mentions(documents, **options).select("document", "start", "end", "code", "confidence").rows()
    report(label, [row[:4] for row in found], gold)
    sure = [row[3] in gold[row[:3]] for row in found if row[:3] in gold and row[4] >= SURE]
    return f"{label}: {sum(sure):,} of {len(sure):,} marked spans with a confidence of {SURE} or more are right"


def mmlite_mentions(release, documents):
    """Its first CHEM or DISO concept for each mention, with MeSH alone."""
    atoms = pl.read_parquet(f"data/releases/{release}/atoms.parquet")
    codes = dict(atoms.filter(pl.col("group").is_in(GROUPS), source="MSH").select("concept", "code").rows())
    with tempfile.TemporaryDirectory() as scratch:
        mmlite = baselines.mmlite_annotator(Path("data/open", release), Path(scratch), {"MSH"})
        for document in documents:
            for entity in mmlite.process_text(document.text):
                if found := [codes[evidence.cui] for evidence in entity.evs if evidence.cui in codes]:
                    yield document.id, entity.start, entity.start + entity.length, found[0]


def main(folder, part, model, mmlite):
    senses, (documents, gold) = atomsense.load(model), read_gold(folder / f"{part}.pubtator")
    initials(senses, folder, part, documents)
    print(f"\n{HEAD}")
    lines = [score(label, senses, documents, gold, **options) for label, options in FILTERS.items()]
    if part != "train":
        with tempfile.TemporaryDirectory() as scratch:
            teach(senses.folder, folder / "train.pubtator", Path(scratch, "model"))
            taught = atomsense.load(Path(scratch, "model"))
            lines.append(score("Taught by the training part", taught, documents, gold, groups=GROUPS, sources=["MSH"]))
    if mmlite:
        report("mmlite, with MeSH alone and the same groups", list(mmlite_mentions(mmlite, documents)), gold)
    print("", *lines, sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("part", nargs="?", default="dev")
    parser.add_argument("--model", default="word-senses")
    parser.add_argument("--mmlite", metavar="RELEASE", help="also score mmlite on this open release")
    main(**vars(parser.parse_args()))
