import re
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from atomsense.assertions import FLAGS, flags
from atomsense.assertions.checks import check_cases, marked_cases

CASES = marked_cases(Path(__file__).with_name("assertions.txt").read_text(encoding="utf-8"))
PIECES = "no |not |denies |if |history of |mother |fever|, |. |: |\n|\r\n|(|)| or |  |\t|was ruled out|İ|😀|PMH:|-|?"


def mistakes(cases, rewritten=lambda text: text):
    """`rewritten` may change the text on either side of a span."""
    found = []
    for text, start, end, *expected in cases.iter_rows():
        span = len(rewritten(text[:start])), len(rewritten(text[:end]))
        if flags(rewritten(text), [span])[0].tolist() != expected:
            found.append((text[start:end], text))
    return found


@pytest.mark.parametrize(
    "rewritten",
    [str, str.upper, str.lower, lambda text: text.replace("\n", "\r\n"), lambda text: text.replace(" ", "\u00a0")],
    ids=["as written", "capitals", "lower case", "Windows lines", "no-break spaces"],
)
def test_marked_sentences_get_their_flags(rewritten):
    assert mistakes(CASES, rewritten) == []


def test_marks_become_offsets_and_flags():
    assert marked_cases(r"a {b}\n{cd|NO}").rows() == [
        ("a b\ncd", 2, 3, False, False, False, False),
        ("a b\ncd", 4, 6, True, False, False, True),
    ]


def test_offsets_hold_after_letters_that_grow_in_lower_case():
    text = "İİİİ 😀 İİİİ has gout. No rash"
    assert flags(text, [(16, 20), (25, 29)])[:, 0].tolist() == [False, True]


def test_a_span_is_not_negated_by_a_cue_inside_it():
    assert flags("HIV-negative lymphoma", [(0, 21), (0, 3)])[:, 0].tolist() == [False, True]


def test_check_sentences_cover_each_flag_and_are_mostly_answered():
    cases = check_cases()
    assert not set(cases["text"]) & set(CASES["text"])
    assert all(10 <= cases[flag].sum() < len(cases) / 2 for flag in FLAGS)
    assert len(mistakes(cases)) <= 0.1 * len(cases)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=25).map("".join), st.data())
def test_a_span_has_the_same_flags_alone_as_among_others(text, data):
    place = st.integers(0, len(text))
    spans = data.draw(st.lists(st.tuples(place, place).map(sorted).map(tuple), max_size=5))
    together = flags(text, spans)
    assert together.shape == (len(spans), len(FLAGS))
    assert all(np.array_equal(flags(text, [span])[0], row) for span, row in zip(spans, together, strict=True))


@pytest.mark.parametrize("piece", ["no fever ", "if (a ", "rash negative, ", "PMH: a\n", "PMH:\n", " ", "\n", "a"])
def test_time_grows_with_the_text_and_no_faster(piece):
    def seconds(count):
        text, start = "PMH: " + piece * count, time.process_time()
        flags(text, [(offset, offset + 1) for offset in range(0, len(text), 9)])
        return time.process_time() - start

    assert min(seconds(3_000), seconds(3_000)) < 30 * seconds(300) + 0.02


SENTENCES = [text.rstrip(".") for text in CASES["text"].unique(maintain_order=True) if not re.search(r"[:\n]", text)]
SENTENCES += ["No MR", "No DR", "No change in VS", "No hepatitis E", "No vitamin C", "Denies smoking x2", "Denies"]
OPENINGS = ["Pneumonia", "Colitis", "Difficulty breathing", "Tuberculosis", "Faecal impaction", "Pyloric stenosis"]
ENDS = [". ", ".  ", ".\n", ".\n\n", ".", "! ", "... ", "\u2026 ", '." ', ".) ", ".\u201d ", ".\u00a0", ".\t"]


@settings(max_examples=1_500)
@given(st.sampled_from(SENTENCES), st.sampled_from(ENDS), st.sampled_from(OPENINGS))
def test_no_flag_crosses_the_end_of_a_sentence(sentence, end, name):
    before = sentence + end
    assert not flags(f"{before}{name}, on amoxicillin.", [(len(before), len(before) + len(name))]).any()
    assert not flags(f"{name}{end}{sentence.capitalize()}.", [(0, len(name))]).any()


@pytest.mark.parametrize("line", ["Smoking: denies", "Alcohol - denies", "Gout? Ruled out", "Denies: fever!"])
def test_an_answer_is_no_heading_of_the_next_line(line):
    assert not flags(f"{line}\nPneumonia", [(len(line) + 1, len(line) + 10)]).any()


@pytest.mark.parametrize("between", ["E. coli", "C. DIFF", "S.aureus", "Dr. Li's cough", "T 38.5", "p.o intake"])
def test_an_abbreviation_or_a_decimal_ends_no_sentence(between):
    text = f"No {between} or rash."
    assert flags(text, [(len(text) - 5, len(text) - 1)])[0, 0]
