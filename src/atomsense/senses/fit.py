"""From a release and a corpus to a sense model."""

from collections.abc import Callable, Collection
from dataclasses import asdict
from itertools import islice
from pathlib import Path

from atomsense.formats.documents import Document, read_documents
from atomsense.release.tables import Release
from atomsense.runtime.kinds import MODEL_KINDS, SENSES_MODEL
from atomsense.runtime.storage import MANIFEST, assemble, read_json, require_replaceable, scratch_beside
from atomsense.senses.index import Index, build_index
from atomsense.senses.settings import SenseSettings
from atomsense.senses.training import learn_senses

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
) -> None:
    """Write the model folder `out`. `names` and `transformer` are the encoders' folders, and `name` the release's."""
    require_replaceable(out, MODEL_KINDS[SENSES_MODEL])
    documents = list(islice(read_documents(corpus, by_line=True), settings.max_documents))
    with scratch_beside(out, "senses") as scratch:
        parts = {"index": scratch / "index", "learnt": scratch / "learnt", "names": names, "encoder": transformer}
        build_index(release, settings.preferred_source, parts["index"])
        index = Index(parts["index"])
        withheld = benchmarks(index, documents) if benchmarks else ()
        documents = [document for document in documents if document.id not in withheld]
        learn_senses(index, lambda: documents, transformer, settings.pagerank, seed, parts["learnt"])
        manifests = {part: read_json(folder / MANIFEST) for part, folder in parts.items()}
        facts = {
            "release": name or release.folder.name,
            "sample": 1,
            "corpus": Path(settings.corpus).name,
            "encoder": manifests["encoder"]["name"],
            "hashes": {"release": release.digest} | {part: manifests[part]["digest"] for part in parts},
            "settings": {key: asdict(settings)[key] for key in ("min_confidence", "context", "pagerank")},
            **{key: manifests["learnt"][key] for key in ("seed", "documents", "mentions", "weights")},
        }
        assemble(MODEL_KINDS[SENSES_MODEL], parts, facts, out)
