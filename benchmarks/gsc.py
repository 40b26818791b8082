"""Score a sense model on GSC+: python benchmarks/gsc.py FILE [MODEL]

FILE is PubTator with HPO ids. It is for reporting only: choose on synonyms that are held out of the ontology.
"""

import sys
from pathlib import Path

import baselines
from mentions import HEAD, read_gold, report

import atomsense


def main(path, model="word-senses"):
    senses, (documents, gold) = atomsense.load(model), read_gold(Path(path))
    print(HEAD)
    for label, nested in (("`--source HPO`", False), ("and `--nested`", True)):
        found = senses.mentions(documents, sources=["HPO"], nested=nested)
        report(label, found.select("document", "start", "end", "code").rows(), gold)
    rival = baselines.fasthpocr_annotator()
    found = [
        (text.id, one.startOffset, one.endOffset, one.hpoUri) for text in documents for one in rival.annotate(text.text)
    ]
    report("FastHPOCR", found, gold)


if __name__ == "__main__":
    main(*sys.argv[1:])
