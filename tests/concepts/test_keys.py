import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from atomsense.concepts.keys import NO_KEY, KeyTable, letter_keys, run_keys, word_keys
from atomsense.concepts.phrases import phrases
from atomsense.text.wording import wordings

NONE_HIDDEN = np.zeros(0, bool)
TEXTS = st.lists(st.text("abz", min_size=6, max_size=7), min_size=1, max_size=30)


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
    nothing, *keys = word_keys(wordings(["---", one, other]))
    assert nothing == NO_KEY
    assert (keys[0] == keys[1]) == same


@given(TEXTS, TEXTS)
def test_slips_are_the_known_texts_at_an_edit_distance_of_one(known, typed):
    table = KeyTable.build(letter_keys(known))
    rows, keys = table.slips(typed)
    places, atoms = table.find(keys, 100, NONE_HIDDEN)
    expected = {(i, j) for i, one in enumerate(typed) for j, other in enumerate(known) if OSA.distance(one, other) == 1}
    assert set(zip(rows[places].tolist(), atoms.tolist(), strict=True)) == expected


def test_another_digit_is_no_slip():
    assert not len(KeyTable.build(letter_keys(["compound12"])).slips(["compound21", "compound13", "compound123"])[0])


def test_hidden_atoms_do_not_use_up_the_limit():
    table = KeyTable.build(letter_keys(["gout", "", "gout", "acne", "gout", "gout"]))
    rows, atoms = table.find(letter_keys(["", "mumps", "gout"]), 2, np.arange(6) == 0)
    assert (rows.tolist(), atoms.tolist()) == ([2, 2], [2, 4])


def test_runs_are_all_shorter_sequences_of_words():
    rows, keys = run_keys(["gout", "ulcer of left leg"])
    assert set(rows) == {1}
    assert sorted(keys) == sorted(word_keys(["ulcer", "left", "leg", "ulcer left", "left leg"]))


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
    assert phrases(name) == expected
