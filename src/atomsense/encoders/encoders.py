"""The two pretrained encoders, and a release's embeddings under both."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from atomsense.encoders.store import Embedder, Encoder
from atomsense.encoders.transformer import TransformerEncoder
from atomsense.encoders.words import WordEncoder
from atomsense.runtime.storage import digest_of, read_manifest, stored

KIND = "embeddings"


@dataclass(frozen=True)
class Encoders:
    """The encoders in `folder`, backed by whatever the same encoders left in `embeddings` and before it."""

    folder: Path
    embeddings: Path | None = None
    cluster: str | None = None

    @cached_property
    def words(self) -> Embedder:
        return self._backed(WordEncoder(self.folder / "words"))

    @cached_property
    def transformer(self) -> Embedder:
        return self._backed(TransformerEncoder(self.folder / "encoder", in_bulk=True))

    def _backed(self, encoder: Encoder) -> Embedder:
        shards = []
        folder = self.embeddings
        while folder:
            manifest = read_manifest(folder, KIND)
            shards += [folder / name for name, digest in manifest["encoders"].items() if digest == encoder.digest]
            folder = manifest["after"] and folder.with_name(manifest["after"]["name"])
        return Embedder(encoder, shards, self.cluster)


def embed(
    encoders: Encoders, texts: dict[str, pl.Series], after: Path | None, cache: Path, out: Path, **facts: Any
) -> None:
    """Store those `texts` of each encoder that it lacks. They were opened with `after`, a sibling of `out`."""
    facts["after"] = after and {"name": after.name, "digest": digest_of(after)}
    facts["encoders"] = {name: getattr(encoders, name).encoder.digest for name in texts}
    with stored(out, KIND, **facts) as (draft, _):
        for name, wanted in texts.items():
            getattr(encoders, name).extend(wanted, cache, draft / name)
