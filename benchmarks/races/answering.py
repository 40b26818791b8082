"""First answers, `predict` and `suggest` on one term and on many, and `promote`, from the project's registry."""

import sys
from functools import partial

import polars as pl

import atomsense
from races.encoding import SENTENCE_TRANSFORMERS
from races.inputs import unseen_terms
from races.timing import MINILM, NEWEST, alone, commands, show

ONE_NAME = """import sys, transformers
tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[1])
transformers.AutoModel.from_pretrained(sys.argv[1])(**tokenizer(["aspirin"], return_tensors="pt"))"""
FIRST_ANSWERS = {
    "`predict`": ("predict", "tirzepatide"),
    "`suggest`": ("suggest", "rheumatiod arthritis", "--release", NEWEST),
    "`annotate`": ("annotate", "MAP fell after nitroprusside in rats."),
    "`annotate`, with close calls": ("annotate", "We compared MS, CA, PD and AD."),
    "`annotate`, with variants too": ("annotate", "MS or RA? No hypoplastic nails, but rheumatiod arthritis."),
}


def first(rules):
    theirs = commands(*[(sys.executable, "-c", ONE_NAME, MINILM)] * (rules.runs + 1))
    for label, words in FIRST_ANSWERS.items():
        ours = commands(*[("atomsense", *words)] * (rules.runs + 1))
        show(f"First answer of {label}", ours, "transformers, loading MiniLM and embedding one name", theirs)


def terms(rules):
    """The baseline only encodes the terms. It gets the first of ours, as it would need minutes for them all."""
    unseen = unseen_terms(rules.scaled(50_000) * rules.runs + rules.scaled(200))
    singles = [[(term,) for term in terms] for terms in rules.rounds(unseen[::-1], 100, 20)]
    verbs = {"predict": 50_000, "suggest": 20_000}
    ours = {
        verb: alone(partial(_singly_or_not, partial(_answerer, verb)), singles, rules.rounds(unseen, count, 200))
        for verb, count in verbs.items()
    }
    for baseline, contender in SENTENCE_TRANSFORMERS.items():
        encoder = partial(_singly_or_not, partial(contender, MINILM))
        one, many = alone(encoder, singles, rules.rounds(unseen, 1500, 200))
        for verb, (our_one, our_many) in ours.items():
            show(f"`{verb}`, {our_many.items:,} terms at once", our_many, baseline, many)
            show(f"`{verb}`, one term at a time", our_one, baseline, one)


def promote(rules):
    for name in ("semantic-groups", "word-senses"):
        words = "atomsense", "promote", name, "--dry-run"
        show(f"`promote {name} --dry-run`", commands(*[words] * (rules.runs + 1)))


def _answerer(verb):
    model = atomsense.load("semantic-groups")
    answer = model.predict if verb == "predict" else partial(model.suggest, release=NEWEST)
    return lambda names: answer(pl.DataFrame({"name": names}))


def _singly_or_not(contender):
    """A round is a list of terms for one call, or of tuples for a call each."""
    answer = contender()
    return lambda items: len([answer(list(call)) for call in (items if isinstance(items[0], tuple) else [items])])
