import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from atomsense.lexicon import typos
from atomsense.lexicon.candidates import part_keys
from atomsense.lexicon.keys import NO_KEY, KeyTable, Words, content_key, spelling_keys
from atomsense.lexicon.names import wording
from atomsense.lexicon.rewriting import readings

TEXTS = st.lists(st.text("abz", min_size=6, max_size=7), min_size=1, max_size=30)


def word_keys(names):
    return Words.of(list(map(wording, names))).sums(content_key)


def table_of(texts):
    return KeyTable.build(spelling_keys(texts), np.arange(len(texts)))


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Crohn's disease, NOS", "disease crohn", True),
        ("Diseases of the Kidneys", "kidney disease", True),
        ("Sjögren", "SJOGREN", True),
        ("Anaemia, not elsewhere classified", "anemia", True),
        ("factor X deficiency", "Factor 10 Deficiency", True),
        ("3rd nerve palsy", "palsy of nerve III", True),
        ("IL6", "IL-6", True),
        ("factor VII", "factor VIII", False),
        ("trisomy X", "trisomy 10", False),
        ("Ca2+", "Ca2", False),
        ("protein S", "protein", False),
        ("1,2,2-x", "1,2-x", False),
        ("type 1", "type 2", False),
    ],
)
def test_normalised_names(one, other, same):
    nothing, *keys = word_keys(["---", one, other])
    assert nothing == NO_KEY
    assert (keys[0] == keys[1]) == same


@given(TEXTS, TEXTS)
def test_typos_are_the_known_texts_at_an_edit_distance_of_one(known, typed):
    table = table_of(known)
    rows, keys = typos.meant(typed, table)
    places, atoms = table.find(keys, 100)
    expected = {(i, j) for i, one in enumerate(typed) for j, other in enumerate(known) if OSA.distance(one, other) == 1}
    assert set(zip(rows[places].tolist(), atoms.tolist(), strict=True)) == expected


def test_another_digit_is_no_typo():
    assert not len(typos.meant(["compound21", "compound13", "compound123"], table_of(["compound12"]))[0])


def test_hidden_atoms_do_not_use_up_the_limit():
    table = table_of(["gout", "", "gout", "acne", "gout", "gout"])
    rows, atoms = table.find(spelling_keys(["", "mumps", "gout"]), 2, visible=np.arange(6) > 0)
    assert (rows.tolist(), atoms.tolist()) == ([2, 2], [2, 4])


def test_parts_are_all_shorter_sequences_of_words():
    assert not part_keys("gout")
    assert sorted(part_keys("ulcer of left leg")) == sorted(
        word_keys(["ulcer", "left", "leg", "ulcer left", "left leg"])
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Tiredness / fatigue", ["tiredness", "fatigue"]),
        ("fracture of wrist/hand", ["fracture of wrist", "hand", "fracture of hand"]),
        ("Illness, self-reported: J45 Asthma", ["asthma"]),
        ("Other and unspecified cataract", ["cataract"]),
        ("Pneumonia, organism unspecified", ["pneumonia"]),
        ("Ulcer without bleeding", ["ulcer"]),
        ("Coxarthrosis [arthrosis of hip]", ["coxarthrosis", "arthrosis of hip"]),
        ("Arm length (left)", ["arm length"]),
        ("N-(2-aminoethyl)glycine", []),
        ("5 mg/5 ml", []),
        ("otherness", []),
    ],
)
def test_other_readings_of_a_name(name, expected):
    assert readings(name) == expected
