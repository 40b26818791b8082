"""The word-sense model, as one folder: a release's index, what a corpus taught, and the encoder."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from atomsense.errors import InputError
from atomsense.formats.documents import Document, in_batches
from atomsense.formats.frames import as_frame, extended, like_input, records
from atomsense.learning.metrics import reported
from atomsense.release.semantic_types import GROUP_OF_TYPE, GROUPS
from atomsense.runtime.kinds import MODEL_KINDS, SENSES_MODEL
from atomsense.runtime.storage import read_manifest
from atomsense.senses import choices, training
from atomsense.senses.evidence import cues
from atomsense.senses.index import Index
from atomsense.senses.methods import DEFAULT_METHOD, SUBSETS, Method
from atomsense.senses.questions import Questions
from atomsense.senses.requests import read_requests
from atomsense.senses.settings import PageRankSettings
from atomsense.senses.signals import SURE, Knowledge, Signals

ROWS_AT_ONCE = 1_000
# Most close calls in running text are between near senses of words such as "time", so `annotate` settles those sooner.
SURE_OF_WORDS = 0.6


class SenseModel:
    def __init__(self, folder: Path) -> None:
        self.manifest = read_manifest(folder, MODEL_KINDS[SENSES_MODEL])
        self.learnt = read_manifest(folder / "learnt", training.KIND)
        self.index = Index(folder / "index")
        self.knowledge = Knowledge(self.index, folder / "learnt", folder / "encoder")
        self.settings = PageRankSettings(**self.learnt["settings"])

    def disambiguate(self, rows: Any, method: str = DEFAULT_METHOD, relations: Sequence[str] = ()) -> Any:
        """Add `concept`, `confidence` and `evidence` to rows of `text`, `start`, `end` and optional `candidates`.

        `rows` is a list of dicts or a data frame. A row that cannot be answered gets no concept, and its evidence
        starts with `error:`. `relations` are the subsets that the method `pagerank` uses.
        """
        frame = as_frame(rows, "text")
        listed = records(frame)
        chunks = (listed[start : start + ROWS_AT_ONCE] for start in range(0, len(listed) or 1, ROWS_AT_ONCE))
        return extended(frame, pl.concat(self.answers(chunk, method, relations) for chunk in chunks))

    def annotate(
        self, texts: Any, groups: Sequence[str] = (), sources: Sequence[str] = (), types: Sequence[str] = ()
    ) -> Any:
        """A row for each mention in a text, a list of texts, or a data frame with `text` and optionally `id`."""
        rows = records(texts, "text")
        documents = (Document(str(row.get("id", number)), row.get("text") or "") for number, row in enumerate(rows, 1))
        return like_input(
            texts,
            pl.concat(self.mentions(batch, groups, sources, types).drop("number") for batch in in_batches(documents)),
        )

    def answers(self, rows: list[dict[str, Any]], method: str, relations: Sequence[str] = ()) -> pl.DataFrame:
        """What `disambiguate` adds, for one batch."""
        if method not in list(Method):
            raise InputError(f"There is no method {method!r}. Choose from {', '.join(Method)}.")
        requests = read_requests(rows, self.index)
        signals, weights = self.signals(requests.questions, relations), self.learnt["weights"]
        (question, sense), scores = requests.questions.options, signals.scores(method, weights)
        (best, second), chances = choices.ranking(question, scores), choices.probabilities(question, scores)
        decided = pl.DataFrame(
            {
                "cue": pl.Series(cues(signals, Method(method), weights, sense[best], sense[second]), dtype=pl.String),
                "tied": np.bincount(question, choices.tied_for_first(question, scores)).astype(int),
                "next": self.index.concepts["name"].gather(sense[second]),
                "chance": chances[second].round(2),
            }
        )
        why = pl.when(pl.col("tied") > 1).then(pl.format("a tie of {}", "tied")).otherwise("cue")
        compared = pl.format("{}; next is {} ({})", why, "next", "chance")
        evidence = pl.when(pl.Series(best != second)).then(compared).otherwise(pl.lit("the only sense"))
        concepts = self.index.concepts["concept"].gather(sense[best])
        return requests.completed(concepts, chances[best], decided.select(evidence).to_series())

    def mentions(
        self,
        documents: list[Document],
        groups: Sequence[str] = (),
        sources: Sequence[str] = (),
        types: Sequence[str] = (),
    ) -> pl.DataFrame:
        """What `annotate` gives for one batch, and `number`, the place of the document in it."""
        groups, types = _among(groups, GROUPS, "group"), _among(types, GROUP_OF_TYPE, "semantic type")
        tests = [pl.col("group").is_in(groups)] if groups else []
        tests += [pl.col("types").list.eval(pl.element().is_in(types)).list.any()] if types else []
        texts, sources = [document.text for document in documents], _among(sources, self.index.sources, "source")
        tagged = self.index.tagger.tag(texts, sources, pl.all_horizontal(tests) if tests else None)
        found, passages = tagged.mentions, tagged.in_passages()
        ambiguous = np.flatnonzero(found["senses"].list.len() > 1)
        questions = Questions.about(passages, passages.mentions[ambiguous])
        (question, sense), of_mention = questions.options, questions.spans["question"].to_numpy()
        is_acronym = np.bincount(of_mention, found["guessed"].to_numpy()[ambiguous]) > 0
        sure = np.where(is_acronym, SURE, SURE_OF_WORDS)[question]
        scores = self.signals(questions).scores(DEFAULT_METHOD, self.learnt["weights"], sure)
        best = choices.ranking(question, scores)[0][of_mention]

        senses, confidence = found["senses"].list.first().cast(pl.Int64).to_numpy().copy(), np.ones(len(found))
        senses[ambiguous], confidence[ambiguous] = sense[best], choices.probabilities(question, scores)[best]
        confidence[found["guessed"].to_numpy()] *= self.learnt["acronym_trust"]
        ids = pl.Series([document.id for document in documents], dtype=pl.String)
        rows = found.select(
            pl.col("text").alias("number"), ids.gather(found["text"]).alias("document"), "start", "end", text="phrase"
        )
        rows = rows.hstack(self.index.concepts.select("concept", "name", "group", "types")[senses])
        rows = rows.with_columns(confidence=reported(pl.lit(pl.Series(confidence))))
        return rows.filter(*tests, True).drop("types")

    def signals(self, questions: Questions, relations: Sequence[str] = ()) -> Signals:
        chosen = _among(relations, SUBSETS, "relation subset") or self.settings.relations
        return Signals(self.knowledge, questions, replace(self.settings, relations=tuple(chosen)))


def _among(wanted: Sequence[str], known: Iterable[str], kind: str) -> list[str]:
    """Names as the release spells them. They may be given in any case, and several to a string with commas."""
    spelt = {name.upper(): name for name in known}
    names = [name.strip().upper() for name in (wanted if isinstance(wanted, str) else ",".join(wanted)).split(",")]
    if unknown := [name for name in names if name and name not in spelt]:
        raise InputError(f"There is no {kind} {unknown[0]!r}. Choose from {', '.join(sorted(spelt.values()))}.")
    return [spelt[name] for name in names if name]
