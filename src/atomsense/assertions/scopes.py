"""How far a cue reaches. Each function takes a sentence and the cue's place, and gives ranges of it."""

import re
from collections.abc import Callable

Ranges = list[tuple[int, int]]
Scope = Callable[[str, int, int], Ranges]

# No scope is longer than this, which keeps the time linear in a text without punctuation.
AHEAD, BEHIND = 700, 160

_TURNS = (
    "but|however|although|though|yet|whereas|except|apart from|aside from|other than|besides|nevertheless|despite|"
    "because|therefore|thus|hence|so(?! far)|instead|unless"
)
_PRESENT = (
    r"present(?:s|ed|ing)|complain(?:s|ed|ing)|c/o|p/w|seen for|admitted|comes? in|came in|here (?:for|with)|referred|"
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
_SUBJECTS = (
    r"he|she|they|we|it|you|there|this|(?:the )?(?:patient|pt|baby|infant|child)(?!'s)|"
    r"i(?= (?:do|did|am|was|have|had|think|feel|will|would|saw))"
)
_LINKS = (
    r"who|whom|whose|which|that|when|whenever|while|where|until|if|whether|as(?<!well as)(?<!such as)(?! well as| an? )"
)
# To deny or doubt one of these leaves its object standing.
_ASPECTS = (
    r"change|increase|decrease|reduction|difference|effect|influence|impact|improvement|worsening|progression|"
    r"resolution|relief|response|association|correlation|relation|relationship|alteration|extension|enlargement|"
    r"origin|mechanism|comparison|dose|model|management|involvement|contribution|implication|action|"
    r"cause|etiology|explanation|source|treatment|therapy|cure|benefit|role|control|data|information|"
    r"knowledge|studies|contraindication|interaction|affinity|activity|inhibition|protection|potentiation"
)
# A change in one of these is itself a symptom, so a list of symptoms goes on after it.
_FUNCTIONS = r"vision|hearing|bowel|bladder|appetite|weight|mental|mood|speech|sleep|gait|voice|stool|urin|taste|smell"

# A question mark ends a scope but no sentence, since its answer may follow.
_STOP = r"\.(?=\W*\Z)|\.\.|[!?\n|\u2022\u2026\u3002]"
_CLAUSE_END = rf"{_STOP}|;|\t|:(?!\d)| - | \d{{1,2}}\) |\b(?:{_TURNS})\b"
_CLAUSE = re.compile(
    rf"{_CLAUSE_END}|(?:,|\band) +(?:{_SUBJECTS}|{_ORDERS}|will|would|should|denies|reports)\b|"
    rf"\b(?:{_PRESENT}|personal history)\b|\b(?:develop|occur|recur|persist|return)s?,(?! *(?:or|\w+ or)\b)"
)
_LAST_CLAUSE = re.compile(rf"(?s:.*)(?:{_CLAUSE_END}|\((?![^()]*\))|\b(?:{_LINKS}|{_FINITE}|{_PRESENT}|no|not)\b)")
_PHRASE = re.compile(
    rf"{_CLAUSE_END}|\+|\b(?:(?P<verb>{_FINITE})|{_PRESENT}|{_LINKS}|{_SUBJECTS}|no|not|only|just|still)\b"
)
_ASPECT = re.compile(
    rf"\b(?:{_ASPECTS})e?s? +(?:in|of|on|to|for|from|with|between|against)\b(?! (?:\w+ )?(?:{_FUNCTIONS}))"
)
_BRACKET = re.compile(r"\([^()]*\)")
_SEPARATOR = re.compile(r"(, *(?:(?:and/or|and|n?or) +)?|\b(?:and/or|and|n?or|as well as) +)")
_NEW_CLAUSE = re.compile(
    rf"(?:{_ORDERS}|now|currently|today|also|otherwise|suggesting|indicating|likely)\b(?! of| with)"
)
_PAST_END = re.compile(rf"{_CLAUSE_END}|\b(?:{_PRESENT}|who|no|denies)\b|(?:,|\band) +(?:{_SUBJECTS})\b")
_PAST_ITEM_END = re.compile(rf"\b(?:(?P<verb>{_FINITE})|{_LINKS}|on|with|taking|currently|maintained)\b")
_CURRENT = re.compile(r"(?:new|worsening|with)\b|.*\b(?:today|now) *$")
_AFFIRMED = re.compile(
    r"(?:an?|the|his|her|some|mild(?:ly)?|moderate(?:ly)?|severe|small|large|trace|slight(?:ly)?|minimal|marked|"
    r"normal|stable|unchanged|positive|good|regular|soft|persistent|ongoing|continued|occasional|known|\d+)\b"
    r"|.*\b(?:present|positive|intact|normal|stable|unchanged|controlled|improving|worse|better) *$"
)
_CIRCUMSTANCE = re.compile(
    r"\b(?:(?P<place>in|on|at|within|over|around|of (?:both|either|(?:the|his|her) (?:left|right|upper|lower)))|"
    r"with|after|following|during|since|before|prior to|from|by|among|"
    r"due to|secondary to|related to|under|using|taking|receiving|treated|than|compared|between)\b(?!-)"
)
_INFERENCE = re.compile(
    r"\b(?:to (?:suggest|indicate)|(?:suggestive|indicative) of|(?:concerning|suspicious|worrisome) for|"
    r"(?:consistent|compatible) with|such as|including|(?:evidence|signs?) (?:on|in|by|at) (?:\w+ ){1,3}?(?:of|for))\b"
)
_CHOICE = re.compile(r"\bn?or\b")
_NEXT_WORD = re.compile(r"[ -](?:(?:an?|the|any|very|currently|acutely|overtly|clinically|be|been|left|right) )*\w")
_LAST_WORD = re.compile(r"[^\s,;(]+[ -]?$")
_PLURAL = re.compile(r" *(?:are|were|have|all|both)\b")
_OPENING = re.compile(rf" *{_CIRCUMSTANCE.pattern}[^,]*,")
_OBJECT = re.compile(r"(?s:.*)(?:,|\b(?:and|with)\b)")


def next_word(text: str, start: int, end: int) -> Ranges:
    """`not jaundiced`, `non-diabetic`."""
    word = _NEXT_WORD.match(text, end)
    return [word.span()] if word else []


def previous_word(text: str, start: int, end: int) -> Ranges:
    """`seizure-free`, `DVT prophylaxis`."""
    word = _LAST_WORD.search(text, max(start - 40, 0), start)
    return [word.span()] if word else []


def clause(text: str, start: int, end: int) -> Ranges:
    """`if she has fever or feels dizzy`: everything up to the next clause."""
    ahead = _ahead(text, end)
    stop = _CLAUSE.search(ahead)
    return [(end, end + (stop.start() if stop else len(ahead)))]


def next_item(text: str, start: int, end: int) -> Ranges:
    """`prior stroke`: one noun phrase."""
    return listed(text, start, end)[:1]


def listed(text: str, start: int, end: int, denied: bool = False) -> Ranges:
    """`rule out gout, rash after penicillin, and acne`: each item of a list, without its circumstances.

    A denied list ends at an item that sounds affirmed, unless an "or" further on shows that it is still one list.
    """
    items = _items(text, start, end)
    last_choice = max((place for place, (separator, _, _) in enumerate(items) if _CHOICE.search(separator)), default=0)
    ranges = []
    aside = False
    for place, (separator, begin, item) in enumerate(items):
        if place and (_NEW_CLAUSE.match(item) or ("," in separator and item.startswith("with "))):
            break
        if denied and place > last_choice and _AFFIRMED.match(item):
            break
        if aside and "," not in separator:  # "no rash after penicillin or amoxicillin"
            continue
        if aspect := _ASPECT.search(item):  # "no change in the nodule or the effusion" affirms both
            ranges.append((begin, begin + aspect.end()))
            if not place:
                break
            continue
        circumstance = _CIRCUMSTANCE.search(item)
        ranges.append((begin, begin + (circumstance.start() if circumstance else len(item))))
        inference = circumstance and _INFERENCE.search(item)
        if inference:  # "no opacity in the lung to suggest pneumonia"
            ranges.append((begin + inference.end(), begin + len(item)))
        aside = bool(circumstance and not circumstance["place"] and not inference)
    return ranges


def joined(text: str, start: int, end: int) -> Ranges:
    """`possible gout or cellulitis`: a list, but only up to its last "and" or "or"."""
    items = listed(text, start, end)
    while len(items) > 1 and text[items[-2][1] : items[-1][0]].rstrip().endswith(","):
        items.pop()
    return items


def denied(text: str, start: int, end: int) -> Ranges:
    """`no fever, chills or cough`, but not the murmur in `no rub, soft murmur`."""
    return listed(text, start, end, denied=True)


def past(text: str, start: int, end: int) -> Ranges:
    """`history of gout, which is mild, and stroke due to embolism`: a loose list, up to the present illness."""
    ahead = _ahead(text, end).replace(";", ",")
    stop = _PAST_END.search(ahead)
    ranges = []
    for separator, begin, item in _split(ahead[: stop.start()] if stop else ahead, end):
        if separator and (_NEW_CLAUSE.match(item) or _CURRENT.match(item)):
            break
        rest = _PAST_ITEM_END.search(item)
        has_verb = rest and rest["verb"]
        # In "a man with a history of A and B was seen" the verb is his, but in "history of A; B is new" it is B's.
        if not (has_verb and separator and "with" not in text[max(start - 40, 0) : start]):
            ranges.append((begin, begin + (rest.start() if rest else len(item))))
        if has_verb:
            break
    return ranges


def subject(text: str, start: int, end: int) -> Ranges:
    """`fever and chills were denied`, `pneumonia is unlikely`: what stands before the cue in its clause."""
    begin = _clause_start(text, start)
    if not _PLURAL.match(text, start) and not _CHOICE.search(text, begin, start):
        other = _OBJECT.match(text, begin, start)
        begin = other.end() if other else begin
    elif opening := _OPENING.match(text, begin, start):
        begin = opening.end()  # "after heparin, bleeding and bruising were not seen"
    circumstance = _CIRCUMSTANCE.search(text, begin + 2, start)
    return [(begin, circumstance.start() if circumstance else start)]


def previous_item(text: str, start: int, end: int) -> Ranges:
    """`appendectomy in 2004`, `Nausea or vomiting: no`."""
    begin = _clause_start(text, start)
    return [(max(begin, text.rfind(",", begin, start - 2)), start)]


def previous_items(text: str, start: int, end: int) -> Ranges:
    """`Fever, cough, rash: all denied`."""
    return [(_clause_start(text, start), start)]


def either_side(text: str, start: int, end: int) -> Ranges:
    """`atelectasis versus pneumonia`."""
    return subject(text, start, end) + listed(text, start, end)


SCOPES: dict[str, Scope] = {
    scope.__name__: scope
    for scope in (
        *(listed, joined, denied, past, clause, next_item, next_word),
        *(subject, previous_item, previous_items, previous_word, either_side),
    )
}


def _items(text: str, start: int, end: int) -> list[tuple[str, int, str]]:
    """The items between a cue and the end of its phrase."""
    ahead = _ahead(text, end)
    stop = _PHRASE.search(ahead)
    items = _split(ahead[: stop.start()] if stop else ahead, end)
    separator = items[-1][0]
    # Before a verb, the last item opens a new clause, unless the whole list is its subject: "no A and B were seen".
    opens_sentence = not text[max(start - 2, 0) : start].strip(" .:\n")
    if (
        stop
        and stop["verb"]
        and separator
        and not _CHOICE.search(separator)
        and ("," in separator or not opens_sentence)
    ):
        items.pop()
    return items


def _split(words: str, offset: int) -> list[tuple[str, int, str]]:
    """The separator before each item of a list, its offset in the text, and its words."""
    pieces, items = ["", *_SEPARATOR.split(words)], []
    for separator, item in zip(pieces[::2], pieces[1::2], strict=True):
        items.append((separator, offset + len(separator), item))
        offset += len(separator) + len(item)
    return items


def _ahead(text: str, start: int) -> str:
    """The text after a cue, up to the end of any bracket that holds the cue, with other brackets blanked."""
    ahead = text[start : start + AHEAD].replace("following:", "_" * len("following:"))
    if ")" in ahead:
        ahead = _BRACKET.sub(lambda bracket: "_" * len(bracket[0]), ahead).partition(")")[0]
    return ahead


def _clause_start(text: str, end: int) -> int:
    earliest = max(end - BEHIND, 0)
    stop = _LAST_CLAUSE.match(text, earliest, end)
    return stop.end() if stop else earliest
