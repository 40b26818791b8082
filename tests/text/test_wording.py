import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from atomsense.text.wording import IN_BULK_FROM, wording, wordings

PIECES = [
    "Factor",
    "type",
    "X",
    "v",
    "VIII",
    "2",
    "nd",
    "'s",
    "+",
    "(R)",
    "(-)",
    "NOS",
    "Tumours",
    "é",
    "®",
    *" -,._\t",
]
NAMES = st.lists(st.none() | st.lists(st.sampled_from(PIECES), max_size=6).map("".join), max_size=40)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Coagulation Factor VIII, NOS.", "coagulation factor 8"),
        ("Second-degree burns, unspecified", "2 degree burn"),
        ("CD4+ T cells", "cd 4 positive t cell"),
        ("Wilms's tumour®", "wilm tumor"),
        ("(-)-menthol", "negative menthol"),
        ("NEC", "nec"),
    ],
)
def test_wording(name, expected):
    assert wording(name) == expected


@given(NAMES)
def test_a_long_column_is_worded_as_each_name_is(names):
    names += ["Factor X", "type-V 2nd", "gout, NOS", *[""] * IN_BULK_FROM]
    assert wordings(pl.Series(names, dtype=pl.String)).to_list() == [wording(name or "") for name in names]
