"""The words that set a flag, each with its scope. Where several cues share a phrase, the first that fits wins."""

from collections.abc import Callable
from dataclasses import dataclass

from atomsense.senses.assertions.scopes import (
    Ranges,
    clause,
    denied,
    either_side,
    joined,
    listed,
    next_item,
    next_word,
    past,
    previous_item,
    previous_items,
    previous_word,
    subject,
)

FLAGS = ("negated", "uncertain", "historical", "other_person")
NEGATED, UNCERTAIN, HISTORICAL, OTHER_PERSON = (0,), (1,), (2,), (3,)


@dataclass(frozen=True)
class Cue:
    """`phrases` are separated by `|`. The patterns `before` and `after` must adjoin one, and are then part of the cue.

    A cue without flags only keeps later ones from fitting, as `not only` does for `not`.
    """

    phrases: str
    flags: tuple[int, ...] = ()
    scope: Callable[[str, int, int], Ranges] = listed
    before: str = ""
    after: str = ""


_ADVERBS = r"(?:\b(?:\w+ly|also|all|both|now|again|still|yet|ever|well|since|thus|very|most|more|been|be) )*"
_AUXILIARY = r"is|are|was|were|has|have|had|remains?|remained|seems?|appears?|felt|thought|can|could|do|does|did"
_IS = rf"(?:\b(?:{_AUXILIARY}) )?{_ADVERBS}"
_ENDS = r"(?= *(?:[.,;)\n|]|(?:and|but|on|in|at|by|with|after|as|given|since|for|during|today|\w+ly|x ?\d)\b))"
_ASKED = r"(?:[:?=|\t]| -|\.\.)[ \t]*"
_ANSWERED = r"(?= *(?:(?:currently|now|today|ever|use) ?)?(?:[.,;)\n|\t]|(?:[a-z]+ )?[a-z/]+ ?[:?]))"
_SEEN = (
    r"(?:seen|present|observed|found|noted|detected|identified|demonstrated|visuali[sz]ed|appreciated|evident|"
    r"apparent|visible|reported|elicited|heard|palpable|palpated|encountered|confirmed|documented|recorded|isolated|"
    r"occur(?:red)?|recur(?:red)?|given|used|administered|performed|done|started|taken)"
)
_HAVE = (
    r"(?:appear|seem|felt|thought) to be\b|(?:concerning|suspicious) for\b|"
    r"(?:(?:appear|seem)s? to |(?:found|known|noted|felt|thought) to )?"
    r"(?:ha(?:ve|d|ving)|show(?:n|ing)?|reveal(?:ed)?|demonstrated?|develop(?:ed)?|experienc(?:e|ed|ing)|exhibit(?:ed)?|"
    r"report(?:ed|ing)?|endorsed?|describe|note|noticed?|feel(?:ing)?|felt|become|see|find|observe|detect|identify|"
    r"appreciate|display|get|cause[ds]?|induced?|produced?|elicit|provoke|suggest|indicate|support|confirm|represent|"
    r"tak(?:e|en|ing)|us(?:e|ed|ing)|receiv(?:e|ed|ing)|requir(?:e|ed|ing)|need|(?=drink|smok)|undergo(?:ne)?|given|"
    r"on|in any|in(?= (?:\w+ )?(?:distress|pain))|suffer(?:ed|ing)? from|complain(?:ed|ing)? of|"
    r"(?:result|lead) (?:in|to)|accompanied by|(?:suggestive|indicative|aware) of|meet criteria for|"
    r"(?:diagnosed|treated|consistent|compatible|associated|present) with|"
    r"(?:think|believe|suspect)(?: that)?(?: (?:the |this )?\w+ (?:is having|has|had|is|was))?)\b"
)
_PEOPLE = r"(?:patient|subject|participant|child|children|infant|women|woman|men|animal|rat|mice|dog|case|one|them)s?"
_HAD = r"(?:ha[sd]|have|developed|experienced|showed|reported)\b"
_NUMBER = r"(?:\d+(?:\.\d+)?|one|two|three|four|five|six|seven|eight|nine|ten|twenty|few|several|many|some)"
_WHO = r"(?:s?he|you|they|there|this|the patient)\b"
_LONG = rf"\b(?:a few |an? |(?:{_NUMBER}[ -])+)(?:year|yr|month|decade)s? "
_MONTHS = "january|february|march|april|may|june|july|august|september|october|november|december"
_NOT = "not|cannot|never|don't|doesn't|didn't|hasn't|haven't|hadn't|isn't|aren't|wasn't|weren't|can't|couldn't"
_CAUSE = r"(?:due to|secondary to|2/2|from|related to|caused by)"
_EXCLUDE = r"(?:excluded?|ruled?[ -]out)"
RELATIVES = (
    "mother|father|mom|mum|dad|parent|parents|sister|sisters|brother|brothers|sibling|siblings|aunt|aunts|uncle|uncles|"
    "cousin|cousins|grandmother|grandfather|grandma|grandpa|grandparent|grandparents|son|sons|daughter|daughters|niece|"
    "nephew|grandson|granddaughter|wife|husband|spouse|partner|boyfriend|girlfriend|roommate|coworker|co-worker|friend|"
    "classmate|classmates|neighbor|neighbour|his child|her child|his children|her children|the donor|"
    "relatives|family member|family members|degree relative|mgm|mgf|pgm|pgf"
)
_WHOSE = r"(?:(?:his|her|their|my|the|an?|one|two|both|several|patient's|maternal|paternal|older|younger|twin) )*"
_TELLS = (
    r"(?:report|state|say|said|note|notice|den[iy]|describ|think|thought|feel|felt|believ|br[io]|call|found|observ|"
    r"witness|request|ask|tell|told|gave|giv|help|recall|mention|endors|agree|will|concerned|worried|present\b|at\b|"
    r"unable|took|drove|saw|heard|cell|chromatid|compound|drug|molecule|strain|vessel|artery|of\b|to\b|were told)"
)

NEGATIONS = [
    Cue("no|none|not|negative|neg|absent|denied|denies|never|nil|n|false", NEGATED, previous_item, _ASKED, _ANSWERED),
    Cue("not|none", NEGATED, previous_item, _ASKED, rf" {_SEEN}{_ANSWERED}"),
    Cue("denied|negative|absent", NEGATED, previous_items, rf"{_ASKED}(?:all|both) ", _ANSWERED),
    Cue("(-)", NEGATED, previous_item, after=r"(?= *[.,;\n])"),
    Cue("(-)|[ ]|[]|[-]|\u2610", NEGATED, next_item, after=r"(?!-)"),
    # Nitric oxide, a number, and idioms.
    Cue("no", after=r"\)|-| (?:synth|production|donor|release|levels?\b(?! of)|scaveng|inhibitor|pathway|system\b)"),
    Cue("no", before=r"\b(?:endothelial|inhaled|exhaled|oxide) \(?"),
    Cue("no", after=r"\.? ?\d+\b(?!-)| (?:doubt|matter|one knows|(?:more|less) than)"),
    Cue(
        "no|none|neither",
        NEGATED,
        denied,
        after=rf"(?: of)? (?:[\w-]+ ){{0,3}}?{_PEOPLE}\b(?: [\w-]+){{0,6}}? {_HAD}",
    ),
    Cue("none|neither", NEGATED, denied, after=f" {_HAD}"),
    Cue("no longer", NEGATED, subject, _IS, rf" {_SEEN}{_ENDS}"),
    Cue("no longer", NEGATED, denied, after=r"(?: (?:has|takes|uses|needs|requires|reports|on|taking|having)\b)?"),
    Cue("without", before=r"\bwith (?:or|and) "),
    Cue("without|w/o", after=r" (?:aura|(?:\w+ )?contrast|difficulty\b(?! \w+ing)|doubt|\w+ing (?:the|its|their))"),
    Cue("without", after=r" (?:affect|alter|chang|modify|reduc|increas|compromis|influenc|impair)ing"),
    Cue("without|w/o", NEGATED, next_item, after=r"(?= (?:\w+ )?(?:complications?|obstruction|features),)"),
    Cue("ruled out for", UNCERTAIN, before=r"\b(?:be|being) "),
    Cue("declined|declines|refused|refuses", NEGATED, next_word),
    Cue("denies|denied|deny|denying", NEGATED, subject, _IS, r"(?= *[.,;)\n]| by\b)"),
    Cue(
        "no|without|w/o|neither|nor|nil|denies|denied|deny|denying|absence of|lack of|lacks|lacked|lacking|free of|"
        "free from|clear of|devoid of|negative for|neg for|-ve for|unremarkable for|rather than|instead of|"
        "resolution of|ruled out for|nothing to suggest|nothing to indicate|argues against|argue against|"
        "uninvolved by|zero episodes of",
        NEGATED,
        denied,
        after=r"(?: (?:that )?(?:s?he (?:has|had|is)|(?:ever )?(?:having|taking|using)|(?:did|does|has) s?he \w+)\b)?",
    ),
    Cue("failed to|fails to|fail to", NEGATED, denied, after=rf" (?:{_HAVE})"),
    Cue(_NOT, UNCERTAIN, subject, _IS, rf" {_ADVERBS}(?:{_EXCLUDE}|likely){_ENDS}"),
    Cue(_NOT, UNCERTAIN, listed, after=rf" {_ADVERBS}{_EXCLUDE}"),
    Cue(_NOT, UNCERTAIN, clause, after=r" (?:clear|sure|certain|known) (?:if|whether)"),
    Cue(_NOT, after=r" (?:only|just|necessarily|otherwise|elsewhere|uncommon|limited|\w+ly (?:different|significant))"),
    Cue(_NOT, NEGATED, subject, _IS, rf" {_ADVERBS}(?:{_SEEN}|develop|suspected){_ENDS}"),
    Cue(_NOT, NEGATED, denied, after=rf" {_ADVERBS}(?:{_HAVE})"),
    Cue(f"{_NOT}|non", NEGATED, next_word, after=r"(?![ -](?:small|hodgkin|steroid|alcoholic|st\b|insulin|specific))"),
    Cue("ruled out|excluded", UNCERTAIN, subject, r"\b(?:(?:needs?|remains?|is|has|yet) to|to|should|must|will) be "),
    Cue("excluded", before=rf"\b{_PEOPLE} [^.]*"),
    Cue("ruled out|excluded", NEGATED, subject, _IS, _ENDS),
    Cue("ruled out|rules out|excludes", NEGATED, denied),
    Cue("negative|neg|free", NEGATED, previous_word, r"(?<!gram)-"),
    Cue("free", NEGATED, previous_word, after=_ENDS),
    Cue("negative|neg|-ve|absent|undetectable|nonreactive|non-reactive", NEGATED, subject, _IS, _ENDS),
    Cue("absent|negative", NEGATED, next_word, r"(?<!gram[ -])(?<!triple )(?<!false )"),
    Cue(
        "resolved|subsided|disappeared|gone", before=r"\b(?:not|partially|partly|nearly|almost|mostly|until) (?:\w+ )?"
    ),
    Cue("resolved|subsided|disappeared", NEGATED, subject, _IS, rf"(?: \w+ly)?{_ENDS}"),
]

DOUBTS = [
    Cue("?", UNCERTAIN, next_item, r"[\s(:,]", r"(?= ?[a-z])"),
    Cue("suspected|possible|probable|presumed", UNCERTAIN, previous_item, r" \(|, ", r"(?=[.;)\n])"),
    Cue("as if|as though", UNCERTAIN, clause),
    Cue("if", after=r" (?:any|so|not|possible|needed|necessary) ?[,.)]"),
    # A study's question is no statement about a patient.
    Cue("if|whether", before=r"\b(?:investigat|determin|examin|test|evaluat|assess|explor)\w* ", after=f"(?! {_WHO})"),
    Cue("if|whether|in case|in the event|unless|lest", UNCERTAIN, clause),
    Cue("should", UNCERTAIN, clause, after=rf" (?:{_WHO}|any\b)"),
    Cue(
        "should", UNCERTAIN, clause, after=r"(?= (?!be\b|not\b)(?:\w+,? ){1,5}(?:develop|occur|recur|worsen|persist)\b)"
    ),
    Cue(
        "call|return|come back|go to|seek|watch|monitor|monitored|monitoring|observe|look out|notify",
        UNCERTAIN,
        clause,
        after=r"(?: (?:also|back|\w+ly|out|us|to|the|your|office|clinic|doctor|ed|er|emergency|room|department|medical|"
        r"care|attention|help|precautions))* (?:for|with)\b(?! (?:an? )?(?:follow|repeat|routine|appointment|his|her))",
    ),
    Cue(
        "possible|likely|unlikely|probable|suspected|questionable|doubtful|uncertain|presumed|favored|favoured|"
        "considered|a possibility|another possibility|a consideration|a concern|"
        "in the differential|on the differential",
        UNCERTAIN,
        subject,
        rf"{_IS}(?:(?:less|should be|must be) )?",
        _ENDS,
    ),
    Cue(
        "likely|probably|possibly|presumably|unlikely",
        UNCERTAIN,
        listed,
        after=rf" (?:{_CAUSE}|represents?|reflects?|has|had|to (?:be|have|develop))\b",
    ),
    Cue("difficult to exclude|hard to exclude", UNCERTAIN, subject, _IS, _ENDS),
    Cue("thought|felt|believed|presumed", UNCERTAIN, after=rf" to (?:be(?: {_CAUSE})?|represent|reflect|have)\b"),
    Cue("may|might|could", UNCERTAIN, after=rf" {_ADVERBS}{_CAUSE}"),
    Cue("suggest|suggests|suggesting|suggested", after=r" (?:that|by)\b"),
    Cue(
        "possible|possibly|probable|probably|likely|unlikely|presumed|presumably|presumptive|suspect|suspected|perhaps|"
        "maybe|questionable|query|favor|favors|favour|favours|suggest|suggests|suggesting",
        UNCERTAIN,
        joined,
    ),
    Cue(
        "difficult to exclude|hard to exclude|probability of|probability for|likelihood of|correlate for|"
        "question of|equivocal for|indeterminate for|suspicion of|suspicion for|suspicious for|"
        "suspicious of|concern for|concerns for|concern of|concerning for|concerned about|concerned for|worrisome for|"
        "worried about|suggestive of|possibility of|rule out|rule-out|ruling out|r/o|"
        "to exclude|doubt|consider|considering|risk of|risk for|risks of|risk factors for|to prevent|prevention of|"
        "to avoid|prophylaxis for|prophylaxis against|prophylaxis of|as needed for|prn for|warned about|warned of",
        UNCERTAIN,
        after=r"(?: (?:having|developing)\b)?",
    ),
    Cue("potential", UNCERTAIN, next_word, r"(?<!action )(?<!membrane )(?<!evoked )"),
    Cue("counseled|counselled|educated|advised", UNCERTAIN, after=r" (?:on|about) (?:the )?(?:warning )?signs"),
    Cue("poss|prob|susp", UNCERTAIN, next_item, after=r"\.?"),
    Cue(
        "evaluate|evaluated|evaluation|eval|assess|assessed|screen|screened|screening|test|tested|testing|check|"
        "workup|work-up|work up|worked up|look|looking",
        UNCERTAIN,
        after=r" for\b(?![^.\n]{0,60}\b(?:positive|negative)\b)",
    ),
    Cue(
        "differential|differentials|ddx",
        UNCERTAIN,
        after=r"(?: diagnos[ie]s| considerations)?(?: (?:would )?includes?| is| are)",
    ),
    Cue(
        "may|might|could",
        UNCERTAIN,
        after=rf" {_ADVERBS}(?:have|represent|reflect|indicate|suggest|develop|experience|cause|include|lead to|be)"
        r"\b(?! \w+ed\b)",
    ),
    Cue("may|might", UNCERTAIN, subject, after=r" (?:also )?(?:be present|occur|develop|recur)\b"),
    Cue("prophylaxis|ppx|precautions|screening|prevention|risk", UNCERTAIN, previous_word),
    Cue(
        "vs|versus",
        UNCERTAIN,
        either_side,
        after=r"\.?(?!.{0,20}(?:placebo|control))(?=(?: (?!in\b|for\b)[a-z-]+){1,3}[.;,\n])",
    ),
]

PASTS = [
    Cue("history|hx", before=r"\b(?:(?:hour|day|week|wk)s?'?[ -]|natural |clinical |life )"),
    Cue("history", after=r" of (?:the )?present"),
    Cue(
        "history|hx|pmh|pmhx|psh|pshx",
        HISTORICAL,
        past,
        after=r"(?: (?:is|was))?(?: \w+ly| also)? "
        r"(?:of|(?:significant|notable|remarkable|positive|negative) (?:only )?for|includ(?:es|ed|ing))\b",
    ),
    Cue("h/o|pmh|pmhx|hx|previously had|recovered from|survivor of|survivors of", HISTORICAL, past),
    Cue("s/p|status post|status-post", HISTORICAL, next_item, r"[a-z] "),
    Cue("s/p|status post|status-post", HISTORICAL, past),
    Cue("risk factors", HISTORICAL, past, after=r" includ(?:e|ed|ing)\b"),
    Cue("previously|formerly", HISTORICAL, after=r" (?:(?:diagnosed|treated) (?:with|for)|on|took|used|underwent)\b"),
    Cue(
        "prior|previous|past",
        after=r" (?:to\b|(?:\w+ ){0,2}(?:stud|trial|exam|report|film|imag|work|research|hour|day|week|month|year))",
    ),
    Cue("prior|previous|former|remote|healed|ex|childhood", HISTORICAL, next_item),
    Cue("before|previously", HISTORICAL, previous_item, after=r"(?=[.;\n])"),
    Cue("at age|at the age of", HISTORICAL, previous_item, after=r" \d"),
    Cue(
        "old|past|earlier", HISTORICAL, next_word, r"(?<!-)(?<!year )(?<!years )(?<!month )(?<!week )(?<!day )(?<!yr )"
    ),
    # "A 70-year-old man with asthma who presents with fever": the asthma is his history.
    Cue(
        "man|woman|male|female|gentleman|lady|boy|girl|patient",
        HISTORICAL,
        past,
        r"\b(?:old|yo|y/o) (?:[\w-]+ ){0,2}",
        r",? with(?=[^.\n]{0,300}\b(?:present(?:s|ed|ing)|admitted|comes in|came in|transferred)"
        r"(?: today| to (?:\w+ ){1,2}\w+)? (?:with|for|after|complaining)\b)",
    ),
    Cue("used to", HISTORICAL, after=r" (?:smoke|drink|have|take|use|get)\b"),
    Cue("quit", HISTORICAL, next_word, r"(?<!to )"),
    Cue("ago", HISTORICAL, clause, rf"[.\n] ?(?:about )?{_LONG}", ",?"),
    Cue("ago", before=rf"\b(?:began|started|starting|onset|until|since) (?:about )?{_LONG}"),
    Cue("ago", HISTORICAL, previous_item, _LONG),
    Cue("in the past", after=r" (?:\w+ ){0,2}(?:hour|day|week|month|year)"),
    Cue("in the past", HISTORICAL, clause, r"[.\n] ?", ",?"),
    Cue(
        "in the past|as a child|in childhood|as a teenager|in remission|by history|last year", HISTORICAL, previous_item
    ),
    Cue("in 19|in 20", HISTORICAL, clause, r"[.\n] ?", r"\d\d,? (?:s?he|the patient)\b"),
    Cue("in 19|in 20", HISTORICAL, previous_item, after=rf"\d\d\b(?! {_PEOPLE})"),
    Cue(_MONTHS, HISTORICAL, previous_item, r"\bin ", r" (?:of )?(?:19|20)\d\d\b"),
    Cue("(19|(20", HISTORICAL, previous_item, after=r"\d\d\)"),
]

OTHERS = [
    Cue("family history", after=r" (?:is |was )?(?:non-?contributory|unremarkable|unknown|negative[.,])"),
    Cue(
        "family history|family hx|family h/o|fhx|fh|maternal history|paternal history",
        HISTORICAL + OTHER_PERSON,
        clause,
        after=r"(?: (?:is |was )?(?:of|positive for))?",
    ),
    Cue("family", OTHER_PERSON, subject, rf"\b(?:(?:runs?|ran) )?in {_WHOSE}", r"(?= *[.,;\n])"),
    Cue(RELATIVES, OTHER_PERSON, previous_item, rf"(?:\bin |\(| - ){_WHOSE}", r"(?! (?:cell|chromatid|with))"),
    Cue(
        RELATIVES, OTHER_PERSON, clause, after=r",? who (?:also )?(?:ha[sd]|died|suffer|was diagnosed|is being treated)"
    ),
    Cue(RELATIVES, OTHER_PERSON, next_item, after=r"'s"),
    Cue("mother", OTHER_PERSON, listed, rf"\b(?:born to|infant of) {_WHOSE}", " with"),
    Cue(RELATIVES, before=rf"\b(?:with|by|per|to|from|report|describe) {_WHOSE}"),
    Cue(RELATIVES, after=rf" (?:and \w+ )?(?:(?:has|had|have|is|was|are|were|also|first) )*{_TELLS}"),
    Cue(RELATIVES, OTHER_PERSON, clause, after=r"(?: ?:| -)?"),
    Cue("maternal|paternal", OTHER_PERSON, next_word),
    Cue(
        "contact with|exposed to|exposure to",
        OTHER_PERSON,
        clause,
        after=r" (?:an? )?(?:someone|person|people|child|patient)s? (?:with|who)",
    ),
]

CUES = NEGATIONS + DOUBTS + PASTS + OTHERS
