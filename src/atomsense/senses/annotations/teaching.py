"""Learn from annotated documents, and measure the gain on some that are held out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from atomsense.errors import InputError
from atomsense.formats.document import Annotated
from atomsense.learning.ranker import Ranker, RankerSettings
from atomsense.runtime.progress import notice
from atomsense.runtime.storage import stored
from atomsense.senses.annotations.labels import labels_of
from atomsense.senses.annotations.memory import KIND, Memory, Name, features, name_of, traits, with_names
from atomsense.senses.finding.overlaps import abbreviation_uses, resolved, surest
from atomsense.senses.index import Index
from atomsense.senses.mentions import Mention, without_collector
from atomsense.senses.model import SenseModel
from atomsense.text.draws import draw
from atomsense.text.reading import Batch
from atomsense.text.tokens import Span

HELD_OUT = 0.2
FEWEST_DOCUMENTS = 10
RANKER = RankerSettings(hidden=24, passes=12)

Gold = dict[Span, set[int]]  # empty for an entity without an id, which is neither right nor wrong


@dataclass(frozen=True)
class Examples:
    batch: Batch
    found: list[Mention]  # the untaught model's settled candidates
    gold: Gold

    def of(self, texts: set[int]) -> "Examples":
        gold = {span: senses for span, senses in self.gold.items() if span[0] in texts}
        return replace(self, found=[one for one in self.found if one.text in texts], gold=gold)


@without_collector()
def learn_annotations(model: SenseModel, annotated: Sequence[Annotated], seed: int, out: Path) -> dict[str, Any]:
    """Returns what was learnt from, and the held-out F1 of exact span and concept before and after."""
    labels = labels_of(annotated, model.index)
    batch = Batch(text.document.text for text in annotated)
    if len(labels.concepts):
        some = ", ".join(labels.concepts["code"].head(3))
        notice(f"The release lacks {len(labels.concepts):,} annotated ids, such as {some}. They are learnt as given.")
    gold: Gold = defaultdict(set)
    for number, text in enumerate(annotated):
        for mention in text.mentions:
            start, end = batch.readings[number].edits.in_plain(mention.start, mention.end)
            gold[number, start, end].update(labels.senses[id] for id in mention.concepts)
    annotator = model.annotator(tuple(labels.sources), tuple(labels.groups), (), None)
    found = annotator.candidates(batch)
    annotator.settle(batch, found)
    examples = Examples(batch, found, dict(gold))

    summary: dict[str, Any] = {"documents": len(annotated), "mentions": len(gold)}
    if len(annotated) >= FEWEST_DOCUMENTS:
        order = draw(pl.Series([text.document.id for text in annotated]), seed, "held out").arg_sort().to_list()
        held_out = set(order[: round(HELD_OUT * len(order))])
        test = examples.of(held_out)
        least = model.min_confidence
        memory = _memory(examples.of(set(order) - held_out), held_out, model.index, seed)
        taught = [one for one in memory.judged(batch, test.found, model.index) if one.text in held_out]
        untaught = [one for one in test.found if annotator.is_wanted(one.sense.concept)]
        after = _f1(resolved(batch, [one for one in taught if one.confidence >= least], order=surest), test.gold)
        before = _f1(resolved(batch, [one for one in untaught if one.probability >= least]), test.gold)
        summary |= {"held_out_documents": len(held_out), "held_out_f1": after, "held_out_f1_before": before}
        notice(f"Held-out F1 on {len(held_out):,} documents: {after:.3f}, and {before:.3f} without the annotations")
    else:
        notice(f"There is no held-out F1, since that takes {FEWEST_DOCUMENTS} annotated documents.")
    with stored(out, KIND, sources=labels.sources, groups=labels.groups, **summary) as (folder, _):
        _memory(examples, set(), model.index, seed).save(folder)
        labels.concepts.write_parquet(folder / "concepts.parquet")
    return summary


def _memory(examples: Examples, held_out: set[int], index: Index, seed: int) -> Memory:
    """The ranker sees each document through the names and rates of the others alone, as it will see new ones."""
    batch, gold = examples.batch, examples.gold
    teachers: dict[tuple[Name, int], set[int]] = defaultdict(set)
    for (text, start, end), senses in gold.items():
        for sense in senses:
            teachers[name_of(batch.texts[text][start:end]), sense].add(text)
    names: dict[Name, list[int]] = defaultdict(list)
    for name, sense in sorted(teachers):
        names[name].append(sense)

    def is_marked(one: Mention) -> bool:
        return one.sense.concept in gold.get(one.span, ())

    def is_known_elsewhere(one: Mention) -> bool:
        name = name_of(batch.texts[one.text][one.start : one.end])
        return one.confidence > 0 or bool(teachers[name, one.sense.concept] - {one.text})

    every = [one for one in with_names(batch, examples.found, names) if one.text not in held_out]
    if not every:
        raise InputError("The annotated documents mark no words that could be learnt.")
    rows = [
        (trait, one.text, is_marked(one))
        for one, own in zip(every, traits(batch, every, index), strict=True)
        for trait in own
    ]
    uses = pl.DataFrame(rows, ["trait", "text", "marked"], orient="row")
    by_text = uses.group_by("trait", "text", maintain_order=True).agg(pl.mean("marked"))
    totals = by_text.group_by("trait").agg(pl.sum("marked"), seen=pl.len())
    rates = {trait: (marked, float(seen)) for trait, marked, seen in totals.iter_rows()}
    own_share = {(trait, text): (marked, 1) for trait, text, marked in by_text.iter_rows()}

    found = [one for one in every if is_known_elsewhere(one)] or every
    pairs = [[(trait, one.text) for trait in own] for one, own in zip(found, traits(batch, found, index), strict=True)]
    total = np.array([[rates.get(trait, (0, 0)) for trait, _ in own] for own in pairs], float)
    values = features(found, (total - [[own_share.get(pair, (0, 0)) for pair in own] for own in pairs]).clip(0))
    defined = {(text, use.start, use.end) for text, uses in abbreviation_uses(batch).items() for use in uses}
    judged = np.array([one.span not in defined and gold.get(one.span) != set() for one in found])
    if not judged.any():
        judged[:] = True
    right = np.array([[is_marked(one)] for one in found])
    return Memory(names, rates, Ranker.fit(values[judged], right[judged], np.ones(judged.sum()), RANKER, seed))


def _f1(found: list[Mention], gold: Gold) -> float:
    right = {one.span for one in found if one.sense.concept in gold.get(one.span, ())}
    return round(2 * len(right) / max(len(found) + sum(map(bool, gold.values())), 1), 4)
