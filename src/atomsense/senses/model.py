"""The word-sense model, as one folder: a release's index, what a corpus taught, and the encoders."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.assertions import Cues, our_cues
from atomsense.errors import InputError
from atomsense.formats.frames import as_frame, extended, records
from atomsense.learning.ranker import Ranker
from atomsense.lexicon.caching import lexicon_of
from atomsense.lexicon.selection import Selection, among
from atomsense.release.tables import Release
from atomsense.runtime.kinds import MODEL_KINDS, SENSES_MODEL
from atomsense.runtime.progress import notice
from atomsense.runtime.storage import read_manifest
from atomsense.senses.annotations.memory import Taught
from atomsense.senses.annotator import Annotator
from atomsense.senses.confidence.acronyms import Acronyms
from atomsense.senses.confidence.priors import Priors
from atomsense.senses.finding.finder import Finder
from atomsense.senses.index import Index
from atomsense.senses.methods import DEFAULT_METHOD, SUBSETS, Method
from atomsense.senses.questions import Questions
from atomsense.senses.requests import Requests, read_requests
from atomsense.senses.settings import PageRankSettings
from atomsense.senses.settling import Context
from atomsense.senses.signals import LEARNT, Knowledge, Signals
from atomsense.senses.untrained import Names, UntrainedModel

if TYPE_CHECKING:
    from atomsense.encoders.names import NameEncoder

ROWS_AT_ONCE = 1_000
OWN_CUES = "cues/cues.toml"


class SenseModel(UntrainedModel):
    def __init__(self, folder: Path, in_bulk: bool = False, taught: bool = True) -> None:
        """`in_bulk` gives the transformer to torch, which is slow to start and quicker on thousands of texts.

        Without `taught`, the model answers as it did before it learnt from annotations.
        """
        super().__init__()
        self.manifest = read_manifest(folder, MODEL_KINDS[SENSES_MODEL])
        self.folder = folder.absolute()
        self.learnt = read_manifest(folder / "learnt", LEARNT)
        self.index = Index(folder / "index")
        self.knowledge = Knowledge(self.index, folder / "learnt", folder / "encoder", in_bulk)
        self.settings = PageRankSettings(**self.learnt["settings"])
        self.min_confidence = self.learnt["min_confidence"]
        self._taught = Taught(folder / "annotations") if taught and "annotations" in self.manifest else None

    def disambiguate(self, rows: Any, method: str = DEFAULT_METHOD, relations: Sequence[str] = ()) -> Any:
        """Add `concept`, `confidence`, `evidence` and the flags to rows of `text`, `start`, `end` and any `candidates`.

        `rows` is a list of dicts or a data frame. A row that cannot be answered gets no concept, and its evidence
        starts with `error:`. `relations` are the subsets that the method `pagerank` uses.
        """
        from atomsense.senses.disambiguating import answers

        if method not in list(Method):
            raise InputError(f"There is no method {method!r}. Choose from {', '.join(Method)}.")
        frame = as_frame(rows, "text")
        listed = records(frame)
        parts = []
        for start in range(0, len(listed) or 1, ROWS_AT_ONCE):
            requests = self.requests(listed[start : start + ROWS_AT_ONCE])
            signals = self.signals(requests.questions, relations)
            parts.append(answers(requests, signals, Method(method), self.learnt["weights"]))
        return extended(frame, pl.concat(parts))

    def requests(self, rows: list[dict[str, Any]]) -> Requests:
        with self._turn:
            return read_requests(rows, self.index, self.annotator((), (), (), None), self.min_confidence)

    def signals(self, questions: Questions, relations: Sequence[str] = ()) -> Signals:
        chosen = among(relations, SUBSETS, "relation subset") or self.settings.relations
        return Signals(self.knowledge, questions, replace(self.settings, relations=chosen))

    def learnt_from(self) -> pl.Series:
        """The ids of the corpus's documents that taught the model."""
        return pl.read_parquet(self.folder / "learnt/documents.parquet", glob=False)["document"]

    def recipe(self) -> tuple[Any, ...]:
        return _reopened, self.folder, self.manifest["digest"], self._taught is not None

    def _annotator(self, sources: Names, groups: Names, types: Names, release: Release | None) -> Annotator:
        """Annotations speak for the release, sources and groups that they used. For others, they are left aside."""
        if "lacks" in self.learnt:
            notice(self.learnt["lacks"])
        learnt = self.folder / "learnt"
        index, knowledge, taught = self.index, self.knowledge, self._taught
        if release and release.digest != index.manifest["release"]:
            index = Index(self.folder / "index", lexicon_of(release))
            knowledge = Knowledge(index, learnt, self.folder / "encoder")
            taught = None
        if taught and taught.speaks_for(sources, groups):
            sources, groups = sources or taught.sources, groups or taught.groups
        else:
            taught = None
        tagger = index.tagger_of(Selection(index.lexicon, sources, groups, types))
        acronyms = Acronyms.open(learnt, index)
        encode = self._encode if (self.folder / "names").exists() else None
        annotator = Annotator(
            Finder(tagger, knowledge.vocabulary, encode, acronyms.senses),
            Priors.open(learnt, knowledge.vocabulary, index.nodes),
            Cues.load(self.folder / OWN_CUES) if (self.folder / OWN_CUES).exists() else our_cues(),
            Context(knowledge, self.learnt["weights"], acronyms, Ranker.open(learnt / "acronyms.safetensors")),
        )
        if taught:
            return replace(
                annotator, taught=partial(taught.memory.judged, index=index), taught_concepts=taught.concepts
            )
        return annotator

    def _encode(self, wordings: list[str]) -> NDArray[np.float32]:
        return self._name_encoder.encode_wordings(wordings)

    @cached_property
    def _name_encoder(self) -> "NameEncoder":
        from atomsense.encoders.names import NameEncoder  # which starts numba, and only variants need it

        return NameEncoder.open(self.folder / "names")


def _reopened(folder: Path, digest: str, taught: bool) -> SenseModel:
    model = SenseModel(folder, taught=taught)
    if model.manifest["digest"] != digest:
        raise InputError(f"{folder}: has been replaced by another model. Load it again.")
    return model
