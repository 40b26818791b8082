"""Words that name nothing by themselves."""

from atomsense.text.normalising import case_mark

# A name means the same without these, in any order of its other words.
STOP_WORDS = frozenset(["of", "and", "with", "for", "to", "in", "by", "on", "the"])
FUNCTION_WORDS = frozenset(
    """a about after all also an and any are as at be been before between both but by can could did do does during each
    for from had has have he her his how if in into is it its may more most no nor not of on one only or other our she
    should so some such than that the their them then there these they this those to two up us was we were what when
    which while who will with within without would""".split()  # noqa: SIM905
)
GENERAL_WORDS = frozenset(
    """agent condition disease disorder drug finding illness medication pharmaceutical role solution symptom
    syndrome""".split()  # noqa: SIM905
)
SHORTEST_WORD = 3


def is_filler(phrase: str) -> bool:
    """Whether a phrase is too short or too general to be a mention, whatever a release calls by it."""
    word = phrase.lower()
    is_plain = len(word) < SHORTEST_WORD or word in FUNCTION_WORDS or word.removesuffix("s") in GENERAL_WORDS
    return is_plain and not case_mark(phrase)
