"""The two encoders that a model uses together, and a release's embeddings under both."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from atomsense.encoders.store import Embedder
from atomsense.encoders.transformer import TransformerEncoder
from atomsense.encoders.words import WordEncoder
from atomsense.runtime.storage import digest_of, read_manifest, stored

KIND = "embeddings"


@dataclass(frozen=True)
class Encoders:
    words: Embedder
    transformer: Embedder

    @classmethod
    def open(cls, folder: Path, embeddings: Path | None = None, cluster: str | None = None) -> "Encoders":
        """The encoders in `folder`, backed by whatever the same encoders left in `embeddings` and before it."""
        words, transformer = WordEncoder(folder / "words"), TransformerEncoder(folder / "encoder", in_bulk=True)
        shards: dict[str, list[Path]] = {words.digest: [], transformer.digest: []}
        while embeddings:
            manifest = read_manifest(embeddings, KIND)
            for name, encoder in manifest["encoders"].items():
                shards.get(encoder, []).append(embeddings / name)
            embeddings = manifest["after"] and embeddings.with_name(manifest["after"]["name"])
        return cls(*(Embedder(encoder, shards[encoder.digest], cluster) for encoder in (words, transformer)))


def embed(
    encoders: Encoders, names: pl.Series, contexts: pl.Series, after: Path | None, cache: Path, out: Path
) -> None:
    """Store what the encoders lack, which were opened with `after`, a sibling of `out`. Contexts get words only."""
    work = {"words": (encoders.words, pl.concat([names, contexts])), "transformer": (encoders.transformer, names)}
    with stored(out, KIND, after=after and {"name": after.name, "digest": digest_of(after)}) as (draft, facts):
        facts["encoders"] = {name: embedder.encoder.digest for name, (embedder, _) in work.items()}
        for name, (embedder, texts) in work.items():
            embedder.extend(texts, cache, draft / name)
