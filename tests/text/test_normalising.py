import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from atomsense.text.normalising import normalise
from atomsense.text.tokens import PAUSE_KEY, tokenise

PIECES = ["Factor", "type", "X", "v", "VIII", "2", "nd", "'s", "+", "(-)", "ER", "Tumours", "é", "NSAIDs", *" -,._/"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Coagulation Factor VIII.", "coagulation factor 8"),
        ("Second-degree burns", "2 degree burn"),
        ("CD4+ T cells", "cd 4 positive t cell"),
        ("HER2- tumour", "her 2 negative tumor"),
        ("pre- and postnatal", "pre and postnatal"),
        ("Wilms's tumour®", "wilm tumor"),
        ("(-)-menthol", "negative menthol"),
        ("chromosome X", "chromosome x"),
    ],
)
def test_wording(name, expected):
    assert normalise(name) == expected


@given(st.lists(st.sampled_from(PIECES), max_size=8))
def test_a_name_has_the_same_words_in_running_text(pieces):
    name = " ".join("".join(pieces).split()).rstrip(". ")
    tokens = tokenise([name])
    keys = np.array(tokens.keys, object)[tokens.word]
    assert " ".join(keys[keys != PAUSE_KEY]) == normalise(name)
