"""`annotate` on abstracts, with its flags, against mmlite and FastHPOCR. Neither of them settles senses."""

from functools import partial

import baselines
import polars as pl

import atomsense
from races.inputs import abstracts
from races.timing import CORES, RRF, alone, on_each_core, show


def annotate(rules):
    """mmlite gets the first of our abstracts, as it would need minutes for them all."""
    texts, index = abstracts(), baselines.index_folder("mmlite", RRF / "MRCONSO.RRF")
    baselines.mmlite_annotator(RRF, index)  # builds the index, once for each release
    ours = alone(_ours, rules.rounds(texts, 3000, 200))
    contenders = {
        "mmlite, with negation and no tagger": partial(_mmlite, index, True),
        f"mmlite without negation, in {CORES} processes": partial(on_each_core, partial(_mmlite, index, False)),
    }
    for baseline, contender in contenders.items():
        show("`annotate`, abstracts", ours, baseline, alone(contender, rules.rounds(texts, 250, 200)))


def hpo(rules):
    rounds = rules.rounds(abstracts(), 3000, 200)
    baselines.fasthpocr_annotator()  # builds the index, once
    ours = alone(partial(_ours, sources=["HPO"]), rounds)
    contenders = {"FastHPOCR": _fasthpocr, f"FastHPOCR in {CORES} processes": partial(on_each_core, _fasthpocr)}
    for baseline, contender in contenders.items():
        show("`annotate --source HPO`, abstracts", ours, baseline, alone(contender, rounds))


def _ours(**options):
    senses = atomsense.load("word-senses")
    return lambda texts: len(senses.annotate(pl.DataFrame({"text": texts}), **options))


def _mmlite(index, negation):
    mmlite = baselines.mmlite_annotator(RRF, index, negation=negation)
    return lambda texts: [len(mmlite.process_text(text)) for text in texts]


def _fasthpocr():
    annotator = baselines.fasthpocr_annotator()
    return lambda texts: [len(annotator.annotate(text)) for text in texts]
