"""How far a cue reaches. Each function takes a plain text and the cue's place, and gives ranges of the text."""

import re

from atomsense.senses.assertions.layout import SENTENCE_END

Ranges = list[tuple[int, int]]

# No scope is longer than this, which keeps the time linear in a text without punctuation.
AHEAD, BEHIND = 700, 160

_TURNS = (
    "but|however|although|though|yet|whereas|except|apart from|aside from|other than|besides|nevertheless|despite|"
    "because|therefore|thus|hence|so(?! far)|instead|unless"
)
_PRESENT = (
    r"present(?:s|ed|ing)|complain(?:s|ed|ing)|c/o|admitted|comes? in|came in|here (?:for|with)|referred|"
    r"now(?= with| has| having| on| w/)|endors(?:es|ed|ing)|admits|positive for"
)
_FINITE = (
    r"is|are|was|were|has|have|had|does|did|will|would|can|could|may|might|should|show(?:s|ed)|reveal(?:s|ed)|"
    r"demonstrate[sd]|develop(?:s|ed)|remain(?:s|ed)|persist(?:s|ed)|continue[sd]|occur(?:s|red)|received|underwent|"
    r"reports|states|notes|feels|felt|takes|took|denie[sd]|appear(?:s|ed)|experienced|requires|needs|improved"
)
_ORDERS = (
    r"call|return|go|come|take|give|start(?:ed)?|begin|stop|hold|continue|consider|recommend(?:ed)?|please|seek|contact|"
    r"order(?:ed)?|obtain|check|treat|add|use|plan|follow|repeat|then|given|discharged|advised|taking|tolerating"
)
_SUBJECTS = r"he|she|they|we|i|it|you|there|this|(?:the )?(?:patient|pt)(?!'s)"
_LINKS = r"who|whom|whose|which|that|when|whenever|while|where|until|if|whether|as(?! well as| an? )"
_CHANGES = (
    r"change|increase|decrease|reduction|difference|effect|influence|impact|improvement|worsening|progression|"
    r"resolution|relief|response|association|correlation|relation|relationship|alteration|growth|enlargement|"
    r"extension|cause|etiology|explanation|source|treatment|therapy|cure|benefit|role|control|data|information|"
    r"knowledge|studies|contraindication|interaction|affinity|activity|inhibition|protection|potentiation"
)
# A change in one of these is itself a symptom, so a list of symptoms goes on after it.
_FUNCTIONS = r"vision|hearing|bowel|bladder|appetite|weight|mental|mood|speech|sleep|gait|voice|stool|urin|taste|smell"

_CLAUSE_END = rf"{SENTENCE_END}|;|\t|(?<!following):(?!\d)| - | \d{{1,2}}\) |\b(?:{_TURNS})\b"
_CLAUSE = re.compile(rf"{_CLAUSE_END}|(?:,|\band) +(?:{_SUBJECTS}|{_ORDERS}|will|would|should)\b|\b(?:{_PRESENT})\b")
_LAST_CLAUSE = re.compile(rf"(?s:.*)(?:{_CLAUSE_END}|\((?![^()]*\))|\b(?:{_LINKS}|{_FINITE}|{_PRESENT}|no|not)\b)")
_PHRASE = re.compile(
    rf"{_CLAUSE_END}|\+|\b(?:(?P<verb>{_FINITE})|{_PRESENT}|{_LINKS}|{_SUBJECTS}|no|not|only|just|still)\b"
)
_UNCHANGED = re.compile(
    rf"\b(?:{_CHANGES})e?s? +(?:in|of|on|to|for|from|with|between|against)\b(?! (?:\w+ )?(?:{_FUNCTIONS}))"
)
_BRACKET = re.compile(r"\([^()]*\)")
_SEPARATOR = re.compile(r", *(?:(?:and/or|and|n?or) +)?|\b(?:and/or|and|n?or|as well as) +")
_NEW_CLAUSE = re.compile(rf"(?:{_ORDERS}|with|now|currently|today|also|otherwise|suggesting|indicating|likely)\b")
_AFFIRMED = re.compile(
    r"(?:an?|the|his|her|some|mild(?:ly)?|moderate(?:ly)?|severe|small|large|trace|slight(?:ly)?|minimal|marked|"
    r"normal|stable|unchanged|positive|good|regular|soft|persistent|ongoing|continued|occasional|known|\d+)\b"
    r"|.*\b(?:present|positive|intact|normal|stable|unchanged|controlled|improving|worse|better) *$"
)
_CIRCUMSTANCE = re.compile(
    r"\b(?:(?P<place>in|on|at|within|over|around)|with|after|following|during|since|before|prior to|from|by|among|"
    r"due to|secondary to|related to|under|using|taking|receiving|treated|than|compared)\b(?!-)"
)
_INFERENCE = re.compile(
    r"\b(?:to (?:suggest|indicate)|(?:suggestive|indicative) of|(?:concerning|suspicious|worrisome) for|"
    r"(?:consistent|compatible) with|such as|including|(?:evidence|signs?) (?:on|in|by|at) (?:\w+ ){1,3}?(?:of|for))\b"
)
_CHOICE = re.compile(r"\bn?or\b")
_FILLERS = re.compile(r"[ -]*(?:(?:an?|the|any|very|currently|acutely|overtly|clinically|be|been|left|right) +)*")
_LAST_WORD = re.compile(r"[^\s,;(]*[ -]?$")
_PLURAL = re.compile(r" *(?:are|were|have|all|both)\b")
_OBJECT = re.compile(r"(?s:.*)(?:,|\b(?:and|with)\b)")


def next_word(text: str, start: int, end: int) -> Ranges:
    """`not jaundiced`, `non-diabetic`."""
    return [(end, _FILLERS.match(text, end).end() + 1)]  # type: ignore[union-attr]


def previous_word(text: str, start: int, end: int) -> Ranges:
    """`seizure-free`, `DVT prophylaxis`."""
    return [(_LAST_WORD.search(text, max(start - 40, 0), start).start(), start)]  # type: ignore[union-attr]


def clause(text: str, start: int, end: int) -> Ranges:
    """`if she has fever or feels dizzy`: everything up to the next clause."""
    ahead = _ahead(text, end)
    stop = _CLAUSE.search(ahead)
    return [(end, end + (stop.start() if stop else len(ahead)))]


def next_item(text: str, start: int, end: int) -> Ranges:
    """`prior stroke`: one noun phrase."""
    return listed(text, start, end)[:1]


def listed(text: str, start: int, end: int, denied: bool = False) -> Ranges:
    """`history of gout, asthma on salbutamol, and acne`: each item of a list, without its circumstances."""
    ahead = _ahead(text, end)
    stop = _PHRASE.search(ahead)
    ahead = ahead[: stop.start()] if stop else ahead
    if denied and (unchanged := _UNCHANGED.search(ahead)):
        ahead, stop = ahead[: unchanged.end()], None
    separators = list(_SEPARATOR.finditer(ahead))
    if separators and stop and stop["verb"] and not _CHOICE.search(separators[-1][0]):
        # The last item is the subject of a new clause, unless the whole list is: "no rash and fever were seen".
        if "," in separators[-1][0] or text[max(start - 2, 0) : start].strip(" .:\n"):
            ahead = ahead[: separators.pop().start()]
    # A list that closes with "or" is one list, whatever its items look like.
    closed = max((separator.end() for separator in separators if _CHOICE.search(separator[0])), default=0)
    begins, ends = [0, *(found.end() for found in separators)], [*(found.start() for found in separators), len(ahead)]
    ranges, aside = [], False
    for begin, finish, separator in zip(begins, ends, [",", *(found[0] for found in separators)], strict=True):
        item = ahead[begin:finish]
        if begin and (_NEW_CLAUSE.match(item) or (denied and begin > closed and _AFFIRMED.match(item))):
            break
        if aside and "," not in separator:  # "no rash after penicillin or amoxicillin"
            continue
        circumstance = _CIRCUMSTANCE.search(item)
        aside = bool(circumstance and not circumstance["place"])
        ranges.append((end + begin, end + begin + (circumstance.start() if circumstance else len(item))))
        if circumstance and (inference := _INFERENCE.search(item)):
            ranges.append((end + begin + inference.end(), end + finish))
            aside = False
    return ranges


def denied(text: str, start: int, end: int) -> Ranges:
    """`no fever, chills or cough`: a list, which ends where an item sounds affirmed, as in `no rub, soft murmur`."""
    return listed(text, start, end, denied=True)


def subject(text: str, start: int, end: int) -> Ranges:
    """`fever and chills were denied`, `pneumonia is unlikely`: what stands before the cue in its clause."""
    begin = _clause_start(text, start)
    if not _PLURAL.match(text, start) and not _CHOICE.search(text, begin, start):
        other = _OBJECT.match(text, begin, start)
        begin = other.end() if other else begin
    elif (opening := _CIRCUMSTANCE.match(text, begin + 1, start)) and "," in text[begin:start]:
        begin = text.index(",", opening.end())  # "after heparin, bleeding and bruising were not seen"
    circumstance = _CIRCUMSTANCE.search(text, begin + 2, start)
    return [(begin, circumstance.start() if circumstance else start)]


def previous_item(text: str, start: int, end: int) -> Ranges:
    """`appendectomy in 2004`, `Nausea or vomiting: no`."""
    begin = _clause_start(text, start)
    return [(max(begin, text.rfind(",", begin, start)), start)]


def either_side(text: str, start: int, end: int) -> Ranges:
    """`atelectasis versus pneumonia`."""
    return subject(text, start, end) + listed(text, start, end)


def _ahead(text: str, start: int) -> str:
    """The text after a cue, up to the end of any bracket that holds the cue, with other brackets blanked."""
    ahead = text[start : start + AHEAD]
    if ")" in ahead:
        ahead = _BRACKET.sub(lambda bracket: "_" * len(bracket[0]), ahead).partition(")")[0]
    return ahead


def _clause_start(text: str, end: int) -> int:
    earliest = max(end - BEHIND, 0)
    stop = _LAST_CLAUSE.match(text, earliest, end)
    return stop.end() if stop else earliest
