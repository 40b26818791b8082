"""`annotate` with a release alone. A sense model adds what a corpus taught."""

from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import Any

import polars as pl

from atomsense.assertions import our_cues
from atomsense.errors import InputError
from atomsense.formats.documents import Document, in_batches
from atomsense.formats.frames import as_documents, like_input
from atomsense.formats.lists import items
from atomsense.lexicon.caching import lexicon_of
from atomsense.lexicon.selection import Given, Selection
from atomsense.release.tables import Release
from atomsense.runtime.cores import on_all_cores
from atomsense.senses.annotator import Annotator
from atomsense.senses.confidence.priors import Priors
from atomsense.senses.context.vocabulary import Vocabulary
from atomsense.senses.finding.finder import Finder
from atomsense.senses.finding.tagger import Tagger
from atomsense.senses.mentions import without_collector
from atomsense.senses.settings import SenseSettings

ANNOTATORS_KEPT = 4

Names = tuple[str, ...]


class UntrainedModel:
    min_confidence = SenseSettings.min_confidence

    def __init__(self) -> None:
        self.annotator = lru_cache(ANNOTATORS_KEPT)(self._annotator)
        self._turn = Lock()  # an annotator keeps what it learns of words and terms

    def annotate(
        self,
        texts: Any,
        groups: Given = (),
        sources: Given = (),
        types: Given = (),
        nested: bool = False,
        min_confidence: float | None = None,
        column: str | None = None,
        release: str | PathLike[str] | None = None,
    ) -> Any:
        """A row for each mention in a text, a list of texts, or a data frame with `text` and optionally `id`.

        `nested` adds the mentions inside others. Words that are less likely than `min_confidence` to mean any
        concept are left out. The concepts are those of `release`, if one is given: an ingested folder, or anything
        that `ingest` takes.
        """
        options: dict[str, Any] = {"groups": groups, "sources": sources, "types": types, "nested": nested}
        if release is not None:
            from atomsense.release.opening import opened

            options["release"] = opened(Path(release))
        found = self.mentions_in(in_batches(as_documents(texts, column)), **options, min_confidence=min_confidence)
        return like_input(texts, pl.concat(mentions for _, mentions in found).drop("number"))

    def mentions_in(
        self, batches: Iterable[list[Document]], **options: Any
    ) -> Iterator[tuple[list[Document], pl.DataFrame]]:
        """Each batch with its `mentions`. Several batches are shared between the cores."""
        in_worker = partial(_mentions_in_worker, self.recipe(), options)
        return on_all_cores(batches, partial(self.mentions, **options), in_worker)

    @without_collector()
    def mentions(
        self,
        documents: list[Document],
        groups: Given = (),
        sources: Given = (),
        types: Given = (),
        nested: bool = False,
        min_confidence: float | None = None,
        release: Release | None = None,
    ) -> pl.DataFrame:
        """What `annotate` gives for one batch, and `number`, the place of the document in it."""
        least = self.min_confidence if min_confidence is None else min_confidence
        if not 0 <= least <= 1:
            raise InputError(f"min_confidence must lie between 0 and 1, and {least} does not.")
        with self._turn:
            annotator = self.annotator(*(tuple(items(given)) for given in (sources, groups, types)), release)
            return annotator.table(documents, least, nested)

    def recipe(self) -> tuple[Any, ...]:
        """A function and its arguments, which give this model in another process."""
        return (UntrainedModel,)

    def _annotator(self, sources: Names, groups: Names, types: Names, release: Release | None) -> Annotator:
        if release is None:
            raise InputError("Without a model, `annotate` needs a release.")
        tagger = Tagger(Selection(lexicon_of(release), sources, groups, types), SenseSettings.preferred_source)
        vocabulary = Vocabulary.empty()
        return Annotator(Finder(tagger, vocabulary), Priors(vocabulary), our_cues())


@lru_cache(1)
def from_recipe(make: Any, *arguments: Any) -> UntrainedModel:
    model: UntrainedModel = make(*arguments)
    return model


def _mentions_in_worker(recipe: tuple[Any, ...], options: dict[str, Any], batch: list[Document]) -> pl.DataFrame:
    return from_recipe(*recipe).mentions(batch, **options)
