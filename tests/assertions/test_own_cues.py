import pytest

from atomsense import InputError
from atomsense.assertions import FLAGS, Cues, flags_in
from atomsense.assertions.cues import OURS
from atomsense.text.reading import Reading

OWN = """
[words]
relatives = ["stepmother"]

[[cue]]
phrases = ["Nada"]
flags = ["negated"]
scope = "denied"

[[cue]]
phrases = ["no"]
after = " known"

[[section]]
titles = ["Antecedentes"]
flags = ["historical"]
"""


def flags_of_gout(text, cues):
    (row,) = flags_in(Reading(text), [(text.index("gout"), text.index("gout") + 4)], cues)
    return [flag for flag, is_set in zip(FLAGS, row, strict=True) if is_set]


@pytest.mark.parametrize(
    ("text", "before", "after"),
    [
        ("Nada fever or gout.", [], ["negated"]),
        ("Her stepmother had gout.", [], ["other_person"]),
        ("Her mother had gout.", ["other_person"], ["other_person"]),
        ("No known gout.", ["negated"], []),
        ("Antecedentes:\n- gout", [], ["historical"]),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_users_cues_come_before_ours(tmp_path, text, before, after, encoding):
    (tmp_path / "cues.toml").write_text(OWN, encoding, newline="\r\n")
    assert flags_of_gout(text, Cues.load()) == before
    assert flags_of_gout(text, Cues.load(tmp_path / "cues.toml")) == after


def test_our_own_file_passes_the_checks_of_a_users():
    assert Cues.load(OURS).by_phrase.keys() == Cues.load().by_phrase.keys()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[[cue]]\nphrases = nada", "is not valid TOML.*line 2"),
        ('[cue]\nphrases = ["a"]', "cue is neither"),
        ('[[cue]]\nphrases = "nada"', "cue 1: phrases must be a list"),
        ('[[cue]]\nflags = ["negated"]', "cue 1: has no phrases"),
        ('[[cue]]\nphrases = ["a"]\nflag = ["negated"]', "there is no key 'flag'"),
        ('[[cue]]\nphrases = ["a"]\nflags = ["absent"]', "there is no flag 'absent'"),
        ('[[cue]]\nphrases = ["a"]\nscope = "all"', "there is no scope 'all'"),
        ('[[cue]]\nphrases = ["{kin}"]', "there is no list of words 'kin'"),
        ('[[section]]\ntitles = ["plan ("]', "section 1: .* is no regular expression"),
        ('[words]\nkin = ["{kin}"]', "words.kin: .* calls up itself"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, content, message):
    (tmp_path / "cues.toml").write_text(content)
    with pytest.raises(InputError, match=f"cues.toml.*{message}"):
        Cues.load(tmp_path / "cues.toml")
