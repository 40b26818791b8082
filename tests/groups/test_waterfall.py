"""Every expected answer is worked by hand from TRAINING."""

import polars as pl
import pytest

from atomsense.groups import counts
from atomsense.groups.paper.settings import MinSupport, WaterfallSettings
from atomsense.groups.paper.waterfall import Waterfall, fit_waterfall
from atomsense.learning.terms import tidy

TRAINING = [
    ("RX", None, "aspirin", "CHEM"),
    ("RX", None, "cold", "CHEM"),
    ("RX", None, "iron", "CHEM"),
    ("SCT", "1", "cold", "DISO"),
    ("SCT", "2", "acute transverse myelitis (disorder)", "DISO"),
    ("SCT", "3", "viral acute transverse myelitis", "DISO"),
    ("SCT", "4", "gout (disorder)", "DISO"),
    ("SCT", "5", "left upper arm", "ANAT"),
    ("SCT", "6", "upper arm bone", "ANAT"),
    ("SCT", "7", "arm (body)", "ANAT"),
    ("SCT", "8", "iron", "CHEM"),
    ("EVEN", None, "up", "ANAT"),
    ("EVEN", None, "down", "CHEM"),
]
SUPPORT = MinSupport(source=3, trigram=2, parenthesis=2)


def fitted(folder, **settings):
    atoms = tidy(pl.DataFrame(TRAINING, ["source", "source_concept", "name", "group"], orient="row"))
    fit_waterfall(atoms, WaterfallSettings(**{"min_support": SUPPORT} | settings), folder / "waterfall")
    return Waterfall(folder / "waterfall")


def answer(waterfall, name, source=None, source_concept=None):
    terms = pl.DataFrame([{"name": name, "source": source, "source_concept": source_concept}])
    return waterfall.predict(tidy(terms)).drop("grounds").row(0)


CASES = [
    (("gout", "RX"), "CHEM", 1, "source 'RX' is CHEM in 3 of 3 atoms"),
    (("iron", "SCT", "5"), "ANAT", 2, "source concept 'SCT 5' is ANAT in 1 of 1 atoms"),
    (("iron", "OTHER", "5"), "CHEM", 3, "name 'iron' is CHEM in 2 of 2 atoms"),
    (
        ("Severe Acute\xa0Transverse  Myelitis",),
        "DISO",
        4,
        "trigram 'acute transverse myelitis' is DISO in 2 of 2 atoms",
    ),
    (("mumps (disorder)", "sct"), "DISO", 5, "parenthesis 'SCT (disorder)' is DISO in 2 of 2 atoms"),
    # The trigram has too little support for step 4. It gives 1, and the source 3/8.
    (("the left upper arm", "SCT"), "ANAT", 6, "ANAT scores 1.38 of 2.0 from trigrams and source"),
    (("bone of arm", "SCT"), "ANAT", 6, "ANAT scores 2.38 of 3.0 from words and source"),
    (("upper arm",), "ANAT", 7, "ANAT scores 1.0 of 1.0 from bigrams and source"),
    # The name is CHEM once and DISO once, and the source adds 4/8 to DISO.
    (("cold", "SCT"), "DISO", 7, "DISO scores 1.0 of 2.0 from words and source"),
    (("zzz", "SCT"), "DISO", 7, "DISO scores 0.5 of 1.0 from source"),
    (("up down zzz", "EVEN"), "DISO", 7, "no step could decide"),
    (("mumps (body)", "NEW"), "ANAT", 7, "ANAT scores 1.0 of 1.0 from words and source"),
]


@pytest.mark.parametrize(("term", "group", "step", "why"), CASES)
def test_each_step(tmp_path, term, group, step, why):
    assert answer(fitted(tmp_path), *term) == (group, step, f"step {step}: {why}")


def test_a_batch_gives_the_same_answers_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(counts, "ATOMS_AT_ONCE", 4)
    terms = [(*term, None, None)[:3] for term, *_ in CASES]
    found = fitted(tmp_path).predict(tidy(pl.DataFrame(terms, ["name", "source", "source_concept"], orient="row")))
    assert found["grounds"].to_list()[5:11] == [
        "n-grams",
        "some words",
        "n-grams",
        "all words",
        "source alone",
        "nothing",
    ]
    assert found.drop("grounds").rows() == [(group, step, f"step {step}: {why}") for _, group, step, why in CASES]


def test_order_threshold_and_support_are_parameters(tmp_path):
    assert answer(fitted(tmp_path, order=(3, 2, 7)), "iron", "SCT", "5")[:2] == ("CHEM", 3)
    assert answer(fitted(tmp_path, min_support=MinSupport(source=4)), "gout", "RX")[1] == 7
    atoms = tidy(pl.DataFrame({"name": "x", "source": "S", "group": ["CHEM"] * 19 + ["DISO"]}))
    for threshold, step in ((0.95, 1), (0.96, 7)):
        fit_waterfall(atoms, WaterfallSettings(threshold), tmp_path / "w")
        assert answer(Waterfall(tmp_path / "w"), "y", "S")[:2] == ("CHEM", step)


def test_mined_rules_can_be_listed(tmp_path):
    assert fitted(tmp_path).rules().rows() == [("SCT", "(disorder)", "DISO", 2, 1.0)]


def test_a_name_of_many_words(tmp_path):
    name = " ".join(f"w{number} acute transverse myelitis" for number in range(100_000))
    assert answer(fitted(tmp_path), name)[:2] == ("DISO", 4)
