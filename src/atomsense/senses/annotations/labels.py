"""Turn the ids that annotators wrote into the index's concepts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from atomsense.errors import InputError
from atomsense.formats.document import Annotated
from atomsense.release.semantic_types import GROUPS
from atomsense.runtime.lookup import positions
from atomsense.senses.annotator import DESCRIBED
from atomsense.senses.index import Index

ONE_SOURCE = 0.98  # if so many of the concepts are in one source, the annotators are taken to have used only it


@dataclass(frozen=True)
class Labels:
    """An id that the release lacks, such as a retired one, becomes a concept numbered after the release's."""

    senses: dict[str, int]
    sources: list[str]
    groups: list[str]
    concepts: pl.DataFrame


def labels_of(annotated: Sequence[Annotated], index: Index) -> Labels:
    marks = [
        (id, one.kind, text.document.text[one.start : one.end])
        for text in annotated
        for one in text.mentions
        for id in one.concepts
    ]
    senses, coded_in = _look_up(sorted({id for id, _, _ in marks}), index)
    if not senses:
        example = f", such as {marks[0][0]}," if marks else ""
        raise InputError(f"None of the annotated ids{example} is a concept or a code of the model's release.")
    group_of = dict(zip(senses, index.concepts["group"].gather(list(senses.values())), strict=True))
    listed = (
        index.lexicon.atoms.select("concept", "source").filter(pl.col("concept").is_in(set(senses.values()))).unique()
    )
    shares = Counter(listed["source"])
    source = max(shares, key=lambda source: (coded_in[source], shares[source], -source))
    is_only = shares[source] >= ONE_SOURCE * listed["concept"].n_unique()

    # A new concept is written like the others, and gets the usual group of its kind of annotation.
    concepts = dict(zip(senses, index.concepts["concept"].gather(list(senses.values())), strict=True))
    prefixes = Counter(concept.removesuffix(id) if concept.endswith(id) else "" for id, concept in concepts.items())
    pairs = Counter((kind, group_of[id]) for id, kind, _ in marks if id in senses)
    usual = dict(sorted(pairs, key=pairs.__getitem__))
    new = {
        id: (phrase, kind if kind in GROUPS else usual.get(kind))
        for id, kind, phrase in marks[::-1]
        if id not in senses
    }
    rows = [
        {"concept": prefixes.most_common(1)[0][0] + id, "name": name, "group": group, "code": id}
        for id, (name, group) in new.items()
    ]
    numbers = range(index.graph.size, index.graph.size + len(new))
    groups = {*group_of.values(), *(group for _, group in new.values())}
    return Labels(
        senses | dict(zip(new, numbers, strict=True)),
        [index.lexicon.sources[source]] if is_only else [],
        [] if None in groups else sorted(map(str, groups)),
        pl.DataFrame(rows, DESCRIBED),
    )


def _look_up(ids: list[str], index: Index) -> tuple[dict[str, int], Counter[int]]:
    """The senses of the ids that are concepts or codes, and how many are codes of each source.

    `MESH:D003000` is also tried as `D003000`, and `HP_0001945` as `HP:0001945`.
    """
    forms = [(id, form) for id in ids for form in {id, id.replace("_", ":"), id.partition(":")[2] or id}]
    spelt = pl.DataFrame(forms, {"id": pl.String, "code": pl.String}, orient="row")
    coded = spelt.join(index.lexicon.codes().rename({"concept": "sense"}), on="code").unique(["id", "source", "sense"])
    # Sources share codes by chance, so the one that explains most ids comes first.
    ranked = coded.sort(pl.len().over("source"), "source", "sense", descending=[False, True, True])
    rows = positions(index.concepts["concept"], ids).tolist()
    named = {id: row for id, row in zip(ids, rows, strict=True) if row >= 0}
    return dict(ranked.select("id", "sense").iter_rows()) | named, Counter(coded["source"])
