"""From a release and a corpus to a sense model, and from that and annotations to a better one."""

import shutil
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict
from pathlib import Path

import polars as pl

from atomsense.assertions import Cues
from atomsense.formats.annotations import read_annotations
from atomsense.formats.corpus import sample_documents
from atomsense.formats.document import Annotated, Document
from atomsense.release.tables import Release
from atomsense.runtime.kinds import MODEL_KINDS, SENSES_MODEL
from atomsense.runtime.staging import scratch_beside
from atomsense.runtime.storage import (
    MANIFEST,
    assemble,
    digest_of,
    facts_of,
    read_json,
    read_manifest,
    require_replaceable,
    stored,
)
from atomsense.senses.annotations.teaching import learn_annotations
from atomsense.senses.index import Index, build_index
from atomsense.senses.model import OWN_CUES, SenseModel
from atomsense.senses.settings import SenseSettings
from atomsense.senses.training import learn_senses

KIND = MODEL_KINDS[SENSES_MODEL]
PARTS = ("index", "learnt", "names", "encoder")

# Makes benchmarks from the index and the corpus, and returns the ids of the documents that they use.
Benchmarks = Callable[[Index, list[Document]], Collection[str]]


def fit(
    release: Release,
    settings: SenseSettings,
    out: Path,
    *,
    corpus: Path,
    names: Path,
    transformer: Path,
    seed: int = 0,
    name: str = "",
    benchmarks: Benchmarks | None = None,
) -> pl.DataFrame:
    """Write the model folder `out`, and return cases of mentions that it has not seen.

    `names` and `transformer` are the encoders' folders, and `name` is the release's.
    """
    require_replaceable(out, KIND)
    annotated = read_annotations(Path(settings.annotations), corpus) if settings.annotations else []
    if settings.cues:
        Cues.load(Path(settings.cues))  # a faulty file is refused before the training
    documents = sample_documents(corpus, settings.max_documents)
    with scratch_beside(out, "senses") as scratch:
        parts = dict(zip(PARTS, (scratch / "index", scratch / "learnt", names, transformer), strict=True))
        if settings.cues:
            parts["cues"] = _stored_cues(Path(settings.cues), scratch / "cues")
        build_index(release, settings.preferred_source, parts["index"])
        index = Index(parts["index"])
        withheld = benchmarks(index, documents) if benchmarks else ()
        documents = [document for document in documents if document.id not in withheld]
        cases = learn_senses(index, documents, names, transformer, settings, seed, parts["learnt"])
        learnt = read_json(parts["learnt"] / MANIFEST)
        facts = {
            "release": name or release.folder.name,
            "sample": 1,
            "corpus": Path(settings.corpus).name,
            "encoder": read_json(transformer / MANIFEST)["name"],
            "hashes": {"release": release.digest} | {part: digest_of(folder) for part, folder in parts.items()},
            "settings": {
                key: asdict(settings)[key] for key in ("max_documents", "min_confidence", "context", "pagerank")
            },
            **{key: learnt[key] for key in ("seed", "documents", "mentions", "weights")},
        }
        assemble(KIND, parts, facts, scratch / "model" if annotated else out)
        if annotated:
            _teach(scratch / "model", annotated, out, seed)
    return cases.filter(~pl.col("document").is_in([text.document.id for text in annotated]))


def teach(model: Path, annotations: Path, out: Path, seed: int = 0, texts: Path | None = None) -> None:
    """Write a copy of a model that has learnt from annotations, in place of any that it had learnt before.

    `texts` is what was annotated, if the annotations are a table of mentions.
    """
    require_replaceable(out, KIND)
    _teach(model, read_annotations(annotations, texts), out, seed)


def _stored_cues(file: Path, out: Path) -> Path:
    with stored(out, "cues") as (folder, _):
        shutil.copyfile(file, folder / Path(OWN_CUES).name)
    return out


def _teach(model: Path, annotated: Sequence[Annotated], out: Path, seed: int) -> None:
    facts = facts_of(read_manifest(model, KIND))
    with scratch_beside(out, "annotations") as scratch:
        taught = scratch / "annotations"
        facts["annotations"] = learn_annotations(SenseModel(model, taught=False), annotated, seed, taught)
        facts["hashes"]["annotations"] = digest_of(taught)
        assemble(
            KIND,
            {part: model / part for part in (*PARTS, "cues") if (model / part).exists()} | {"annotations": taught},
            facts,
            out,
        )
