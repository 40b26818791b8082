"""Where a text's sentences end. In doubt a full stop ends one, so that nothing is said of the wrong sentence."""

import re
from collections.abc import Iterator

# The full stop after one of these ends no sentence.
ABBREVIATIONS = frozenset(["e.g", "i.e", "vs", "approx", "poss", "prob", "susp"])
# Nor after these, when written so. In capitals they are findings: mitral regurgitation, diabetic retinopathy.
TITLES = frozenset(["Dr", "Mr", "Mrs", "Ms", "Prof", "St"])
# Nor between a genus and one of its species.
SPECIES = {
    "b": ("fragilis", "pertussis", "burgdorferi"),
    "c": ("diff", "difficile", "albicans", "auris", "jejuni", "perfringens", "trachomatis"),
    "e": ("coli", "faecalis", "faecium"),
    "h": ("pylori", "influenzae", "flu"),
    "k": ("pneumoniae",),
    "m": ("tuberculosis", "avium", "pneumoniae"),
    "n": ("gonorrhoeae", "meningitidis"),
    "p": ("aeruginosa", "falciparum", "jirovecii", "jiroveci", "mirabilis", "vivax"),
    "s": ("aureus", "epidermidis", "pneumo", "pneumoniae", "pyogenes"),
    "staph": ("aureus", "epidermidis"),
    "strep": ("pneumo", "pneumoniae", "pyogenes"),
}

# A row of dots leads from a form's question to its answer.
_MARK = re.compile(r"""[.!\u2026\u3002](?:(?<=\.)(?<!\.\.)(?!\.)|(?<!\.)[!\u2026\u3002]*)["'\u2019\u201d)\]*_]*""")
_LAST_WORD = re.compile(r"(?:\w\.)?\w*\Z")
_NEXT_WORD = re.compile(r"\s*(\w*)")
_PLAINLY_AN_END = re.compile(r"(?:(?<=[a-z]{7})|(?<=\)))\.\s")  # after a bracket, or a word too long to be listed
LONGEST_ABBREVIATION = 8


def sentence_ends(text: str) -> Iterator[int]:
    """The offset after each mark that ends a sentence, with the quotes and brackets that it closes.

    >>> list(sentence_ends("No E. coli at 37.5 C. Colitis."))
    [21, 30]
    """
    return (mark.end() for mark in _MARK.finditer(text) if mark[0] != "." or _is_full_stop(text, mark.start()))


def _is_full_stop(text: str, dot: int) -> bool:
    if _PLAINLY_AN_END.match(text, dot):
        return True
    last = _LAST_WORD.search(text, max(dot - LONGEST_ABBREVIATION, 0), dot)
    following = _NEXT_WORD.match(text, dot + 1)
    before, after = last[0] if last else "", following[1] if following else ""
    if after and text.startswith(after, dot + 1):
        is_decimal = after[0].isdigit() and not before[-1:].isalpha()
        is_initialism = (
            len(after) == 1 and before[-1:].isalpha() and len(before.rpartition(".")[2]) == 1
        )  # as in "p.o."
        if is_decimal or is_initialism:
            return False
    if before.lower() in ABBREVIATIONS:
        return before.isupper() and after.istitle() and not after.isupper()  # the vital signs, in "Normal VS. Cough"
    if before.lower() == "no":
        return not after.isdigit()
    return before not in TITLES and after.lower() not in SPECIES.get(before.lower(), ())
