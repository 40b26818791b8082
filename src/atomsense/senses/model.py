"""The word-sense model, as one folder: a release's index, what a corpus taught, and the encoders."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import groupby
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from atomsense.errors import InputError
from atomsense.formats.documents import Document, in_batches
from atomsense.formats.frames import as_documents, as_frame, extended, like_input, records
from atomsense.formats.lists import items
from atomsense.learning.metrics import reported
from atomsense.learning.ranker import Ranker
from atomsense.release.semantic_types import GROUP_OF_TYPE, GROUPS
from atomsense.runtime.cores import on_all_cores
from atomsense.runtime.kinds import MODEL_KINDS, SENSES_MODEL
from atomsense.runtime.progress import notice
from atomsense.runtime.storage import read_manifest
from atomsense.senses import choices
from atomsense.senses.annotations.memory import Taught
from atomsense.senses.annotator import Annotator
from atomsense.senses.assertions import FLAGS, flags
from atomsense.senses.choices import Floats
from atomsense.senses.concepts import Selection
from atomsense.senses.confidence.acronyms import Acronyms
from atomsense.senses.confidence.trust import Trust
from atomsense.senses.index import Index
from atomsense.senses.methods import DEFAULT_METHOD, SUBSETS, Method
from atomsense.senses.questions import Questions
from atomsense.senses.requests import read_requests
from atomsense.senses.settings import PageRankSettings
from atomsense.senses.signals import LEARNT, QUICK, Knowledge, Signals
from atomsense.senses.tagger.finder import Finder
from atomsense.senses.tagger.mentions import Mention
from atomsense.senses.tagger.tagger import Tagger, read, without_collector

if TYPE_CHECKING:
    from atomsense.encoders.names import NameEncoder

ROWS_AT_ONCE = 1_000
SELECTIONS_KEPT = 4

Names = tuple[str, ...]


class SenseModel:
    def __init__(self, folder: Path, in_bulk: bool = False, taught: bool = True) -> None:
        """`in_bulk` gives the transformer to torch, which is slow to start and quicker on thousands of texts.

        Without `taught`, the model answers as it did before it learnt from annotations.
        """
        self.manifest = read_manifest(folder, MODEL_KINDS[SENSES_MODEL])
        self.folder, self.learnt = folder.absolute(), read_manifest(folder / "learnt", LEARNT)
        self.index = Index(folder / "index")
        self.knowledge = Knowledge(self.index, folder / "learnt", folder / "encoder", in_bulk)
        self.settings = PageRankSettings(**self.learnt["settings"])
        self.min_confidence: float = self.learnt["min_confidence"]
        self._taught = Taught(folder / "annotations") if taught and "annotations" in self.manifest else None
        tables: list[Index | Taught] = [self.index, self._taught] if self._taught else [self.index]
        self._concepts = pl.concat([part.concepts for part in tables])
        self._named = self._concepts.select("concept", "name", "group")
        self._codes = pl.concat([part.codes for part in tables])
        self.annotator, self._turn = lru_cache(SELECTIONS_KEPT)(self._annotator), Lock()

    def disambiguate(self, rows: Any, method: str = DEFAULT_METHOD, relations: Sequence[str] = ()) -> Any:
        """Add `concept`, `confidence`, `evidence` and the flags to rows of `text`, `start`, `end` and any `candidates`.

        `rows` is a list of dicts or a data frame. A row that cannot be answered gets no concept, and its evidence
        starts with `error:`. `relations` are the subsets that the method `pagerank` uses.
        """
        frame = as_frame(rows, "text")
        listed = records(frame)
        chunks = (listed[start : start + ROWS_AT_ONCE] for start in range(0, len(listed) or 1, ROWS_AT_ONCE))
        return extended(frame, pl.concat(self.answers(chunk, method, relations) for chunk in chunks))

    def annotate(
        self,
        texts: Any,
        groups: Sequence[str] = (),
        sources: Sequence[str] = (),
        types: Sequence[str] = (),
        nested: bool = False,
        min_confidence: float | None = None,
        column: str | None = None,
    ) -> Any:
        """A row for each mention in a text, a list of texts, or a data frame with `text` and optionally `id`.

        `nested` adds the mentions inside others. Words that are less likely than `min_confidence` to mean any
        concept are left out.
        """
        batches = in_batches(as_documents(texts, column))
        found = self.mentions_in(
            batches, groups=groups, sources=sources, types=types, nested=nested, min_confidence=min_confidence
        )
        return like_input(texts, pl.concat(mentions for _, mentions in found).drop("number"))

    def answers(self, rows: list[dict[str, Any]], method: str, relations: Sequence[str] = ()) -> pl.DataFrame:
        """What `disambiguate` adds, for one batch."""
        from atomsense.senses.evidence import cues

        if method not in list(Method):
            raise InputError(f"There is no method {method!r}. Choose from {', '.join(Method)}.")
        requests = read_requests(rows, self.index)
        signals, weights = self.signals(requests.questions, relations), self.learnt["weights"]
        (question, sense), scores = requests.questions.options, signals.scores(method, weights)
        (best, second), probability = choices.ranking(question, scores), choices.probabilities(question, scores)
        decided = pl.DataFrame(
            {
                "cue": pl.Series(cues(signals, Method(method), weights, sense[best], sense[second]), dtype=pl.String),
                "tied": np.bincount(question, choices.tied_for_first(question, scores)).astype(int),
                "next": self.index.concepts["name"].gather(sense[second]),
                "probability": probability[second].round(2),
            }
        )
        why = pl.when(pl.col("tied") > 1).then(pl.format("a tie of {}", "tied")).otherwise("cue")
        compared = pl.format("{}; next is {} ({})", why, "next", "probability")
        evidence = pl.when(pl.Series(best != second)).then(compared).otherwise(pl.lit("the only sense"))
        concepts = self.index.concepts["concept"].gather(sense[best])
        return requests.completed(concepts, probability[best], decided.select(evidence).to_series())

    def mentions_in(
        self, batches: Iterable[list[Document]], **options: Any
    ) -> Iterator[tuple[list[Document], pl.DataFrame]]:
        """Each batch with its `mentions`. Several batches are shared between the cores."""
        identity = self.folder, self.manifest["digest"], self._taught is not None
        return on_all_cores(batches, partial(self.mentions, **options), partial(_mentions_in_worker, identity, options))

    @without_collector()
    def mentions(
        self,
        documents: list[Document],
        groups: Sequence[str] = (),
        sources: Sequence[str] = (),
        types: Sequence[str] = (),
        nested: bool = False,
        min_confidence: float | None = None,
    ) -> pl.DataFrame:
        """What `annotate` gives for one batch, and `number`, the place of the document in it."""
        least = self.min_confidence if min_confidence is None else min_confidence
        if not 0 <= least <= 1:
            raise InputError(f"min_confidence must lie between 0 and 1, and {least} does not.")
        annotator = self.annotator(
            _among(sources, self.index.sources, "source"),
            _among(groups, GROUPS, "group"),
            _among(types, GROUP_OF_TYPE, "semantic type"),
        )
        with self._turn:  # the annotator keeps what it learns of words and terms
            found = annotator.mentions(read(document.text for document in documents), least, nested)
        return self._table(documents, found, annotator.finder.tagger.selection)

    def learnt_from(self) -> pl.Series:
        """The ids of the corpus's documents that taught the model."""
        return pl.read_parquet(self.folder / "learnt/documents.parquet", glob=False)["document"]

    def signals(self, questions: Questions, relations: Sequence[str] = ()) -> Signals:
        chosen = _among(relations, SUBSETS, "relation subset") or self.settings.relations
        return Signals(self.knowledge, questions, replace(self.settings, relations=chosen))

    def _annotator(self, sources: Names, groups: Names, types: Names) -> Annotator:
        """Annotations speak for the sources and groups that they used. For others, the untaught model answers."""
        if "lacks" in self.learnt:
            notice(self.learnt["lacks"])
        taught, judged = self._taught, None
        if taught and _within(sources, taught.sources) and _within(groups, taught.groups):
            sources, groups = sources or taught.sources, groups or taught.groups
            judged = partial(taught.memory.judged, index=self.index)
        index, vocabulary, learnt = self.index, self.knowledge.vocabulary, self.folder / "learnt"
        selection = Selection(self._concepts, self._codes, list(map(index.sources.index, sources)), groups, types)
        tagger, acronyms = Tagger(index.lexicon, selection), Acronyms.open(learnt)
        finder = Finder(
            tagger, index.variants, lambda names: self._name_encoder.encode(names), vocabulary, acronyms.senses
        )
        ranker = Ranker.open(learnt / "acronyms.safetensors")
        return Annotator(finder, Trust(learnt, vocabulary), acronyms, ranker, self._by_context, judged)

    @cached_property
    def _name_encoder(self) -> "NameEncoder":
        from atomsense.encoders.names import NameEncoder  # which starts numba, and only variants need it

        return NameEncoder.open(self.folder / "names")

    def _by_context(self, questions: Questions) -> tuple[Signals, Floats]:
        signals = self.signals(questions)
        return signals, signals.scores(QUICK, self.learnt["weights"])

    def _table(self, documents: list[Document], found: list[Mention], selection: Selection) -> pl.DataFrame:
        marks = [
            flags(documents[number].text, [(mention.start, mention.end) for mention in mentions])
            for number, mentions in groupby(found, lambda mention: mention.text)
        ]
        senses = pl.Series([mention.sense.concept for mention in found], dtype=pl.UInt32)
        codes = pl.Series([selection.code(*mention.sense[:2]) for mention in found], dtype=pl.UInt32)
        columns = {
            "number": pl.Series([mention.text for mention in found], dtype=pl.UInt32),
            "document": pl.Series([documents[mention.text].id for mention in found], dtype=pl.String),
            "start": pl.Series([mention.start for mention in found], dtype=pl.Int64),
            "end": pl.Series([mention.end for mention in found], dtype=pl.Int64),
            "text": pl.Series([documents[one.text].text[one.start : one.end] for one in found], dtype=pl.String),
            **self._named[senses].to_dict(),
            "confidence": pl.Series([mention.confidence for mention in found], dtype=pl.Float64),
            "code": self._codes["code"].gather(codes),
            **dict(zip(FLAGS, np.concatenate([np.zeros((0, len(FLAGS)), bool), *marks]).T, strict=True)),
        }
        return pl.DataFrame(columns).with_columns(reported(pl.col("confidence")))


def _mentions_in_worker(
    identity: tuple[Path, str, bool], options: dict[str, Any], batch: list[Document]
) -> pl.DataFrame:
    return _worker_model(*identity).mentions(batch, **options)


@lru_cache(1)
def _worker_model(folder: Path, digest: str, taught: bool) -> SenseModel:
    model = SenseModel(folder, taught=taught)
    if model.manifest["digest"] != digest:
        raise InputError(f"{folder}: has been replaced by another model. Load it again.")
    return model


def _within(asked: Names, taught: Names) -> bool:
    return not asked or not taught or set(asked) <= set(taught)


def _among(wanted: Sequence[str], known: Iterable[str], kind: str) -> Names:
    """Names as the release spells them. They may be given in any case, and several to a string with commas."""
    if not wanted:
        return ()
    spelt = {name.upper(): name for name in known}
    names = [name.upper() for name in items(wanted)]
    if unknown := [name for name in names if name not in spelt]:
        raise InputError(f"There is no {kind} {unknown[0]!r}. Choose from {', '.join(sorted(spelt.values()))}.")
    return tuple(spelt[name] for name in names)
