"""Say what in the text decided between a question's two best senses."""

import numpy as np
import polars as pl

from atomsense.runtime.lookup import Indices
from atomsense.senses.context import similarity
from atomsense.senses.methods import SUBSETS, Method
from atomsense.senses.paper import pagerank
from atomsense.senses.signals import QUICK, Signals, Weights
from atomsense.text.tokens import PAUSE_KEY
from atomsense.text.words import FUNCTION_WORDS

CUES = 4
QUOTED = 60  # characters on each side


def cues(signals: Signals, method: Method, weights: Weights, best: Indices, second: Indices) -> list[str]:
    """A phrase for each question. `best` and `second` are senses."""
    questions = signals.questions
    if not len(questions):
        return []
    if method in (Method.PAGERANK, Method.AUTO_SUBSET):
        nearby = _listed(pagerank.window(questions, signals.settings.window), len(questions))
        fixed = ["+".join(signals.settings.relations)] * len(questions)
        subsets = fixed if method == Method.PAGERANK else [SUBSETS[subset] for subset in signals.chosen_subsets]
        return [
            f"{subset} graph around {found or 'the senses alone'}"
            for subset, found in zip(subsets, nearby, strict=True)
        ]
    if method == Method.PERSONALISED:
        found = _listed(
            questions.context.unique(["question", "phrase"], keep="first", maintain_order=True), len(questions)
        )
        return [f"walk from the text's concepts, such as {some}" if some else "no other concept" for some in found]
    quotes = [f"passage '{' '.join(passage.split())}'" for passage in similarity.passages(questions, QUOTED)]
    if method == Method.ENCODER:
        return quotes
    words = _telling_words(signals, weights[QUICK if method == Method.COMBINED else method], best, second)
    return [f"context {found}" if found else quote for found, quote in zip(words, quotes, strict=True)]


def _telling_words(signals: Signals, weights: dict[str, float], best: Indices, second: Indices) -> list[str]:
    """The words that add most to the best sense's lead."""
    known, size = signals.knowledge, signals.knowledge.vocabulary.size
    whole = signals.bags.whole.tocoo()
    near = signals.bags.near[:, :size].tocoo()
    lead = weights.get("cloze", 0) * (known.cloze.concept_vectors(best) - known.cloze.concept_vectors(second))
    profiles = weights["profile"] * (known.profiles.of(best) - known.profiles.of(second))
    shares = [
        whole.data * np.einsum("ij,ij->i", known.cloze.words[whole.col], lead[whole.row]),
        whole.data * profiles[whole.row, whole.col] if whole.nnz else whole.data,
        near.data * np.einsum("ij,ij->i", known.cloze.words[size + near.col], lead[near.row]),
    ]
    question, word = (np.concatenate([getattr(part, axis) for part in (whole, whole, near)]) for axis in ("row", "col"))
    ranked = (
        pl.DataFrame(
            {"question": question, "key": known.vocabulary.words["key"].gather(word), "share": np.concatenate(shares)}
        )
        .group_by("question", "key")
        .agg(pl.sum("share").round(6))
        .filter(pl.col("share") > 0, ~pl.col("key").is_in([PAUSE_KEY, *FUNCTION_WORDS]))
        .sort("question", "share", "key", descending=[False, True, False])
        .filter(pl.int_range(pl.len()).over("question") < CUES)
    )
    tokens = signals.questions.tagged.tokens
    words = pl.DataFrame({"key": tokens.keys, "phrase": tokens.surfaces})[tokens.word]
    spelt = words.with_columns(text=tokens.text).unique(["text", "key"], keep="first")
    ranked = ranked.with_columns(text=signals.questions.asked["text"].gather(ranked["question"]))
    return _listed(ranked.join(spelt, on=["text", "key"], maintain_order="left"), len(best))


def _listed(phrases: pl.DataFrame, questions: int) -> list[str]:
    quoted = pl.format("'{}'", "phrase").head(CUES).str.join(", ")
    found = dict(phrases.group_by("question").agg(quoted).rows())
    return [found.get(question, "") for question in range(questions)]
