"""Score the registered sense model on BC5CDR: python benchmarks/bc5cdr.py FOLDER [train|dev]

FOLDER holds train.pubtator, dev.pubtator and initials.jsonl. Choose on train, and report on dev.
"""

import re
import sys
import tempfile
from pathlib import Path

import baselines
import polars as pl

import atomsense
from atomsense.formats.documents import read_documents
from atomsense.learning.metrics import calibration_error
from atomsense.release.semantic_types import GROUP_OF_TYPE
from atomsense.senses.evaluation import answers

GROUPS = ["CHEM", "DISO"]
# BC5CDR's chemicals are small molecules: not proteins, and not classes of drugs named by what they do.
TYPES = ["T109", "T114", "T196", "T197", *(tui for tui, group in GROUP_OF_TYPE.items() if group == "DISO")]


def gold_mentions(path):
    """Ids by span. Mentions without an id are left out, and any id of a composite mention is right."""
    rows = (line.split("\t") for line in path.read_text("utf-8").splitlines())
    return {
        (row[0], int(row[1]), int(row[2])): {f"MESH:{code}" for code in re.split(r"[|+]", row[5])}
        for row in rows
        if len(row) >= 6 and row[5] != "-1"
    }


def report(label, found, gold):
    right = sum(concept in gold.get(tuple(span), ()) for *span, concept in found)
    print(
        f"| {label} | {right / len(found):.3f} | {right / len(gold):.3f} | {2 * right / (len(found) + len(gold)):.3f} |"
    )


def mmlite_mentions(documents):
    """Its first CHEM or DISO concept for each mention, with MeSH alone."""
    atoms = pl.read_parquet("data/releases/open2024/atoms.parquet")
    wanted = set(atoms.filter(pl.col("group").is_in(GROUPS))["concept"])
    with tempfile.TemporaryDirectory() as scratch:
        mmlite = baselines.mmlite_annotator(Path("data/open/open2024"), Path(scratch), {"MSH"})
        for document, text in documents.rows():
            for entity in mmlite.process_text(text):
                if concepts := [evidence.cui for evidence in entity.evs if evidence.cui in wanted]:
                    yield document, entity.start, entity.start + entity.length, concepts[0]


def main(folder, part="dev"):
    senses, path = atomsense.load("word-senses"), Path(folder, f"{part}.pubtator")
    documents, gold = pl.DataFrame(list(read_documents(path))), gold_mentions(path)
    instances = pl.read_ndjson(Path(folder, "initials.jsonl")).with_columns(
        document=pl.col("id").str.split(":").list.first(), benchmark=pl.lit("initials"), part=pl.lit(part), term="id"
    )
    given = answers(senses, instances.filter(pl.col("document").is_in(documents["id"].implode())))
    print(f"| Method, {given['instance'].n_unique()} instances | Accuracy | Calibration error |\n|---|---|---|")
    for (method,), rows in given.group_by("method", maintain_order=True):
        print(
            f"| {method} | {rows['credit'].mean():.1%} | {calibration_error(rows['confidence'], rows['right']):.3f} |"
        )

    print("\n| Mentions | Precision | Recall | F1 |\n|---|---|---|---|")
    filters = {
        "`--group CHEM,DISO`": {"groups": GROUPS},
        "and `--source MSH`": {"groups": GROUPS, "sources": ["MSH"]},
        "and `--type` for disorders and small molecules": {"types": TYPES, "sources": ["MSH"]},
    }
    for label, options in filters.items():
        report(label, senses.annotate(documents, **options).select("document", "start", "end", "concept").rows(), gold)
    report("mmlite, with MeSH alone and the same groups", list(mmlite_mentions(documents)), gold)


if __name__ == "__main__":
    main(*sys.argv[1:])
