"""The steps from a release and a corpus to a sense model, and where their outputs lie."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from atomsense.formats.documents import Document, read_documents
from atomsense.release.tables import Release
from atomsense.runtime.storage import MANIFEST, read_json
from atomsense.senses.index import Index, build_index
from atomsense.senses.settings import PageRankSettings
from atomsense.senses.training import learn_senses


@dataclass(frozen=True)
class SenseStudy:
    root: Path

    @property
    def parts(self) -> dict[str, Path]:
        models = self.root / "models"
        return {"index": models / "senses/index", "learnt": models / "senses/learnt", "encoder": models / "encoder"}

    def index(self) -> Index:
        return Index(self.parts["index"])

    def build_index(self, release: Release, preferred_source: str) -> None:
        build_index(release, preferred_source, self.parts["index"])

    def learn(self, corpus: Path, settings: PageRankSettings, seed: int, withheld: Collection[str] = ()) -> None:
        """`withheld` are the ids of documents that a benchmark uses."""

        def documents() -> Iterator[Document]:
            return (document for document in read_documents(corpus, by_line=True) if document.id not in withheld)

        learn_senses(self.index(), documents, self.parts["encoder"], settings, seed, self.parts["learnt"])

    def facts(self, release: str, corpus: str) -> dict[str, Any]:
        """What a model says about itself."""
        parts = {part: read_json(folder / MANIFEST) for part, folder in self.parts.items()}
        return {
            "release": release,
            "sample": 1,
            "corpus": Path(corpus).name,
            "encoder": parts["encoder"]["name"],
            "hashes": {"release": parts["index"]["release"]} | {part: parts[part]["digest"] for part in parts},
            **{key: parts["learnt"][key] for key in ("seed", "documents", "mentions", "settings", "weights")},
        }
