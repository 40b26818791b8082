"""Score the flags on the ConText test kit (Chapman et al.): python benchmarks/negex.py sentences.jsonl [--half report]

Each line holds `text`, `start`, `end` and four `gold_` labels. A hash of the text puts a sentence in the half that the
cues were chosen on, or in the half to report. The kit marks only hypothetical spans as uncertain, not possible ones.
"""

import argparse
import hashlib
import json
from pathlib import Path

import numpy as np

from atomsense.assertions import FLAGS, flags

GOLD = ("gold_negated", "gold_hypothetical", "gold_historical", "gold_other_person")
HALVES = ("choose", "report")


def half(text: str) -> str:
    return HALVES[hashlib.sha256(" ".join(text.lower().split()).encode()).digest()[0] % 2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--half", choices=[*HALVES, "both"], default="choose")
    parser.add_argument("--errors", action="store_true", help="list the spans with a wrong flag")
    arguments = parser.parse_args()
    rows = [json.loads(line) for line in arguments.sentences.read_text(encoding="utf-8").splitlines()]
    rows = [row for row in rows if arguments.half in (half(row["text"]), "both")]
    gold = np.array([[row[label] for label in GOLD] for row in rows], dtype=bool)
    given = np.vstack([flags(row["text"], [(row["start"], row["end"])]) for row in rows])

    print(f"{len(rows)} spans\n\n| Flag | Marked | Precision | Recall | F1 |\n|---|---|---|---|---|")
    for flag, right, marked, flagged in zip(FLAGS, (gold & given).sum(0), gold.sum(0), given.sum(0), strict=True):
        scores = right / max(flagged, 1), right / max(marked, 1), 2 * right / max(marked + flagged, 1)
        print(f"| {flag} | {marked} | " + " | ".join(f"{score:.3f}" for score in scores) + " |")
    if arguments.errors:
        for number, column in np.argwhere(gold != given):
            text, start, end = (rows[number][field] for field in ("text", "start", "end"))
            fault = "missed" if gold[number, column] else "wrongly"
            print(f"{fault} {FLAGS[column]}: {text[:start][-100:]}[{text[start:end]}]{text[end:][:50]}")


if __name__ == "__main__":
    main()
