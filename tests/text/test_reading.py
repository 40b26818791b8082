import pytest
from hypothesis import given
from hypothesis import strategies as st

from atomsense.text.reading import Reading

GAPS = [" ", "   ", "\r\n", "<br/>", " <b>", "</b> ", "&nbsp;", " &amp; ", " **", '</td><td class="x">', "\u00ad "]


@pytest.mark.parametrize(
    ("given", "plain"),
    [
        ("<ul><li>no rash</li><li>cough</li></ul>", "\nno rash\ncough\n"),
        ("**Fever:** none", "Fever: none"),
        ("p<0.05 and n>20", "p<0.05 and n>20"),
        ("Crohn&#39;s", "Crohn's"),
        ("denies fever and\r\nchills", "denies fever and chills"),
        ("fever\r\nchills", "fever\nchills"),
        ("a*b and 2**3", "a*b and 2**3"),
    ],
)
def test_the_plain_text(given, plain):
    assert Reading(given).text == plain


@given(st.lists(st.tuples(st.sampled_from(GAPS), st.sampled_from(["gout", "Rash", "é2"])), max_size=8))
def test_each_word_leads_back_to_its_place_in_the_text_as_given(parts):
    text, spans = "", []
    for gap, word in parts:
        spans.append((len(text + gap), len(text + gap + word)))
        text += gap + word
    reading = Reading(text)
    for start, end in spans:
        plain = reading.edits.in_plain(start, end)
        assert reading.text[slice(*plain)].lower() == text[start:end].lower()
        assert reading.edits.in_given(*plain) == (start, end)
