"""Train the name encoder to tell each name's synonym from the names of other concepts, as SapBERT is trained."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.encoders.embedder import Embedder
from atomsense.encoders.names import NAMES_AT_ONCE, PAIRS_PART, NameEncoder, Vectors, bags, unit_sums
from atomsense.encoders.names_settings import NameSettings
from atomsense.runtime.progress import progress
from atomsense.text.normalising import normalise

BATCH, RUN = 512, 8  # pairs in a step, and of those that come together because they share a word
ROWS_PER_ATOM = 16
PAIRS_PER_ATOM = 8
LARGE_RELEASE = 2_000_000
FEWEST_STEPS, MIXED = 100, 0.5  # that share of the pairs also meets names of other groups
# Most synonyms in these groups are codes and proper names, which teach little about other names.
PROPER_NAMES, THEIR_WEIGHT = ("CHEM", "GENE", "LIVB"), 0.3
MISTYPED = 0.1
COUNTED_NAMES = 100_000
LOGGED_STEPS = 20
IDIOM_WEIGHT = 4  # of a common phrase that has no word of its concept's commonest, and so must be learnt by heart
FIRST_SQUARES = 10.0

Log = Callable[[int, dict[str, float]], None]


def fit_names(atoms: pl.DataFrame, settings: NameSettings, seed: int, log: Log | None = None) -> NameEncoder:
    """`atoms` has `concept`, `name` and `group`. `log` gets a step's number and figures at times."""
    rng = np.random.default_rng(seed)
    growth = max(1.0, len(atoms) / LARGE_RELEASE) ** 0.5
    rows = int(min(max(ROWS_PER_ATOM * len(atoms), 4096), settings.most_rows * growth))
    pairs = _synonym_pairs(atoms, int(min(PAIRS_PER_ATOM * len(atoms), settings.pairs * growth)), rng)
    table = _initial(atoms["name"], int(COUNTED_NAMES * growth), rows, settings.width, rng)
    # The settings are for vectors of unit length, however wide.
    embedder = Embedder.of(table, settings.learning_rate / settings.width**0.5, FIRST_SQUARES / settings.width)
    with progress("Training the name encoder", len(pairs)) as advance:
        for step, batch in enumerate(_batches(pairs, rng)):
            found = bags(pl.concat([batch["one"], batch["other"]]), rows)
            vectors, lengths = unit_sums(table, found)
            loss, slopes = contrast(vectors, batch["concept"].to_numpy(), settings.temperature)
            embedder.descend(found, slopes / lengths[:, None])
            advance(len(batch))
            if log and step % LOGGED_STEPS == 0:
                log(step, {"loss": loss})
    table *= 127 / np.quantile(np.abs(table[:: rows // 4096]), 0.9999)
    return NameEncoder.of(table.round(out=table).clip(-127, 127, out=table).astype(np.int8))


def contrast(vectors: Vectors, concepts: NDArray[np.integer], temperature: float) -> tuple[float, Vectors]:
    """The InfoNCE loss of the first half of `vectors` against the second and back, and its slope along the sphere."""
    one, other = np.split(vectors, 2)
    odds = np.exp((one @ other.T - 1) / temperature)
    own = odds.diagonal().copy()
    odds[concepts[:, None] == concepts] = 0  # another pair of the same concept is no rival
    np.fill_diagonal(odds, own)
    across, down = odds.sum(1), odds.sum(0)
    errors = odds * (1 / across[:, None] + 1 / down)
    np.fill_diagonal(errors, errors.diagonal() - 2)
    slopes = np.vstack([errors @ other, errors.T @ one]) / (2 * temperature)
    loss = float(np.log(across / own).mean() + np.log(down / own).mean()) / 2
    return loss, slopes - vectors * (slopes * vectors).sum(1, keepdims=True)


def _synonym_pairs(atoms: pl.DataFrame, wanted: int, rng: np.random.Generator) -> pl.DataFrame:
    """Two wordings of one concept in each row. Small groups and concepts get more than their share."""
    names = atoms.select("concept", "name", pl.col("group").cast(pl.String).fill_null("")).drop_nulls()
    names = names.filter(pl.len().over("concept") > 1).sort("concept", "name")
    numbered = pl.col("concept").rle_id(), pl.col("group").rank("dense")
    names = names.with_columns(_wordings(names["name"]), *numbered, proper=pl.col("group").is_in(PROPER_NAMES))
    # Inversions, such as "Pain, Chest", teach little. But a wording that many atoms use is one that users will.
    words = pl.col("wording").str.split(" ").list.sort().list.join(" ")
    names = names.with_columns(key=words).with_columns(uses=pl.len().over("concept", "key"))
    names = names.filter(pl.struct("concept", "key").is_first_distinct()).filter(pl.len().over("concept") > 1)
    if names.is_empty():
        return names.select("concept", "group", one="wording", other="wording")
    places = names.select(
        first=pl.int_range(pl.len()) - pl.int_range(pl.len()).over("concept"),
        size=pl.len().over("concept").cast(pl.Int64),
        weight=(pl.len().over("group").cast(pl.Float64) * pl.len().over("concept")) ** -0.5,
    )
    first, size, weight = (column.to_numpy() for column in places)
    weight = weight * names["uses"].to_numpy() * np.where(names["proper"], THEIR_WEIGHT, 1)
    words = pl.col("key").str.split(" ")
    shared = words.list.set_intersection(words.get(pl.col("uses").arg_max()).over("concept")).list.len()
    is_idiom = names.select((shared == 0) & (words.list.len() > 1) & (pl.col("uses") > 1)).to_series()
    weight = weight * np.where(is_idiom, IDIOM_WEIGHT, 1)
    one = rng.choice(len(names), wanted, p=weight / weight.sum())
    other = first[one] + (one - first[one] + rng.integers(1, size[one])) % size[one]
    texts = names["wording"]
    return names[one].select("concept", "group", one=_mistyped(texts.gather(one), rng), other=texts.gather(other))


def _mistyped(texts: pl.Series, rng: np.random.Generator) -> pl.Series:
    """Some of the longer texts lose a letter, or have two swapped."""
    rows = np.flatnonzero((rng.random(len(texts)) < MISTYPED) & (texts.str.len_chars().to_numpy() > 6))
    changed = []
    for text, where, swap in zip(texts.gather(rows), rng.random(len(rows)), rng.random(len(rows)) < 0.5, strict=True):
        at = 1 + int(where * (len(text) - 2))
        typed = text[:at] + text[at + 1] + (text[at] if swap else "") + text[at + 2 :]
        changed.append(typed if text[at - 1 : at + 2].isalpha() else text)
    return texts.scatter(rows, pl.Series(changed, dtype=pl.String))


def _batches(pairs: pl.DataFrame, rng: np.random.Generator) -> Iterator[pl.DataFrame]:
    """Rivals are hard to tell apart: a batch has one group or a mixture, and runs of names that share a word."""
    words = pl.col("other").str.split(" ")
    shared = words.list.get((pl.Series(rng.random(len(pairs))) * words.list.len()).cast(pl.Int64))
    pairs = pairs.with_columns(group=pl.when(pl.Series(rng.random(len(pairs)) < MIXED)).then(0).otherwise("group"))
    pairs = pairs.sort("group", shared, pl.Series(rng.random(len(pairs))))
    run = rng.random(len(pairs) // RUN + 1)[np.arange(len(pairs)) // RUN]
    pairs = pairs.sort("group", pl.Series(run), maintain_order=True)
    size = int(np.clip(len(pairs) / FEWEST_STEPS, 4 * RUN, BATCH))
    for start in rng.permutation(np.arange(0, len(pairs), size)):
        yield pairs.slice(start, size)


def _initial(names: pl.Series, counted: int, rows: int, width: int, rng: np.random.Generator) -> Vectors:
    """Random rows, longer for rarer features, so that training starts from the cosines of TF-IDF."""
    some = _wordings(names.sort().gather_every(len(names) // counted + 1))
    counts = np.ones(rows)
    for start in range(0, len(some), 8 * NAMES_AT_ONCE):
        counts += np.bincount(bags(some.slice(start, 8 * NAMES_AT_ONCE), rows).rows, minlength=rows)
    rarity = np.log(2 + len(some) / counts)
    rarity[rows - rows // PAIRS_PART :] = 0  # a pair of words says nothing until it has been learnt
    table = rng.random((rows, width), np.float32)
    table -= 0.5
    table *= (rarity / rarity.max() * (12 / width) ** 0.5).astype(np.float32)[:, None]
    return table


def _wordings(names: pl.Series) -> pl.Series:
    return pl.Series("wording", (normalise(name or "") for name in names), pl.String)
