"""The vectors that a release's model is trained with: the transformer's and the word vectors'."""

from pathlib import Path

import polars as pl

from atomsense.encoders.encoders import Encoders, embed
from atomsense.formats.documents import SUFFIXES, read_documents
from atomsense.groups.fused.spelling import spelt
from atomsense.groups.settings import GroupSettings
from atomsense.learning.splits import Sampling, new_atoms, training_atoms, withheld
from atomsense.release.tables import Release
from atomsense.runtime.locations import cache


def prepare_words(source: Path, release: Release, sampling: Sampling, out: Path, name: str) -> None:
    """Convert a .bin file of word vectors, or train them on a text and a release's names."""
    from atomsense.encoders.word_files import convert_words
    from atomsense.encoders.word_training import train_words

    if not (source.is_dir() or source.name.lower().endswith(SUFFIXES)):
        return convert_words(source, out)
    corpus = pl.Series((document.text.strip() for document in read_documents(source, by_line=True)), dtype=pl.String)
    train_words(sampling.for_words(pl.concat([corpus, training_atoms(release)["name"]])), sampling.seed, out, name)


def uses_transformer(release: Release, settings: GroupSettings) -> bool:
    """Whether the fused model does."""
    return bool(release.manifest["atoms"] <= settings.fused.transformer_up_to)


def embed_release(
    release: Release,
    previous: Release | None,
    settings: GroupSettings,
    pretrained: Path,
    after: Path | None,
    out: Path,
    cluster: str | None = None,
) -> None:
    """Store the vectors that `after`, the embeddings of `previous`, lacks. `pretrained` has `words` and `encoder`."""
    atoms = training_atoms(release)
    sampling = settings.sampling
    names: list[pl.Series] = []
    words: list[pl.Series] = []
    if uses_transformer(release, settings):
        names.append(spelt(atoms)["folded"])
    if settings.baselines:
        tested = [atoms.filter(sampling.holdout(atoms), ~withheld(atoms["concept"]))]
        tested += [new_atoms(release, previous)] if previous else []
        samples = [sampling.for_training(atoms), validation_atoms(atoms, sampling), *map(sampling.for_testing, tested)]
        names += [sample["name"] for sample in samples]
        words += [sample[column] for sample in samples for column in ("name", "source_name", "hierarchy")]
    texts = {encoder: pl.concat(parts) for encoder, parts in (("words", words), ("transformer", names)) if parts}
    embed(Encoders(pretrained, after, cluster), texts, after, cache() / "embeddings", out, release=release.digest)


def validation_atoms(atoms: pl.DataFrame, sampling: Sampling) -> pl.DataFrame:
    return sampling.for_testing(atoms.filter(withheld(atoms["concept"])))
