"""Training examples for the rankers: the folds' new atoms as editors, curators and other users would bring them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.concepts.candidates import Candidates, column, with_unlisted
from atomsense.concepts.excerpts import LARGE, Excerpts
from atomsense.concepts.search import Search
from atomsense.concepts.settings import SuggestSettings
from atomsense.concepts.typed import as_typed
from atomsense.learning.folds import REAL_PAIR, Fold
from atomsense.learning.pools import POOL, Pools, in_pieces
from atomsense.learning.splits import withheld
from atomsense.learning.terms import tidy
from atomsense.lexicon.index import COLUMNS
from atomsense.text.draws import draw

CACHED_FROM = 100_000  # atoms; a smaller release has an encoder for each fold, whose vectors are of no later use
# The number of examples of each kind, as a share of the held-out atoms that are shown as they are.
NEW_SOURCE, BARE, TYPED, IN_LARGE = 0.25, 0.4, 0.25, 0.4
SMALL_EXCERPTS = {10: 0.025, 100: 0.06, 500: 0.08}  # terms in each, and the share of all together
LARGE_EXCERPTS = 2
FEWEST_REPEATED = 20
RENAMED = ("new " + pl.col("source")).alias("source")
BARE_TERMS = dict.fromkeys(("source", "source_concept"), pl.lit(None, pl.String))


@dataclass(frozen=True)
class Examples:
    features: NDArray[np.float16]
    same: NDArray[np.bool_]  # the candidate that is the term's concept
    closest: NDArray[np.bool_]  # the same, or else a parent of the term's concept
    importance: NDArray[Any]
    as_given: NDArray[np.bool_]  # a new atom with all that it came with
    held_out: NDArray[np.bool_]  # a fifth of the concepts, for tuning
    # Sources without source concepts in which a name comes back for another concept. The ranker judges their names.
    homonymous: list[str]
    same_wording: float  # how often a typed name means a concept that has its wording, but not the very name


def examples(folds: list[Fold], settings: SuggestSettings, seed: int) -> Examples:
    rng = np.random.default_rng(seed)
    parts = []
    for fold in folds:
        parents = fold.release.relations().filter(relation="PAR").select("concept", parents="other").collect()
        for terms, search in _questions(fold, settings.examples // len(folds), rng):
            if len(terms):
                own = parents.filter(pl.col("concept").is_in(terms["concept"].implode())).group_by("concept").all()
                terms = terms if "broader" in terms.columns else terms.with_columns(broader="earlier")
                terms = terms.join(own, on="concept", how="left", maintain_order="left")
                parts.append(_answered(terms.with_columns(pl.col("parents").fill_null([])), search))
    found = pl.concat(parts)
    repeated = Counter(found.filter("repeated", pl.col("source_concept").is_null(), "as_given")["source"])
    homonymous = sorted(source for source, count in repeated.items() if count >= FEWEST_REPEATED)
    found = found.with_columns(homonymous=pl.col("source").is_in(homonymous).fill_null(False))
    # Other known names are answered by rule, unless a source concept may say otherwise.
    is_bare = pl.col("source_concept").is_null() & ~pl.col("homonymous")
    by_wording = found.filter(is_bare, "has_namesake", ~pl.col("same_spelling"))
    weights = by_wording["importance"].to_numpy()
    certainty = (weights[by_wording["namesake_is_right"].to_numpy()].sum() + 1) / (weights.sum() + 1)
    if len(for_ranker := found.filter(~(is_bare & pl.col("same_spelling")))):
        found = for_ranker
    features = found["features"].to_numpy().view(np.float16).copy()
    column(features, "repeated")[:] *= found["homonymous"].to_numpy()[:, None]
    return Examples(
        features,
        same=found["same"].to_numpy(),
        closest=found["closest"].to_numpy(),
        importance=found["importance"].to_numpy(),
        as_given=found["as_given"].to_numpy(),
        held_out=(draw(found["concept"], seed, "tuning") < 0.2).to_numpy(),
        homonymous=homonymous,
        same_wording=float(certainty),
    )


def _questions(fold: Fold, wanted: int, rng: np.random.Generator) -> Iterator[tuple[pl.DataFrame, Search]]:
    """Terms with their `earlier` concepts and `importance`, and the search to look them up in."""
    # The lexicon comes first, since building it takes a copy of the atoms and several times their memory.
    cached = Search.of(fold.release, fold.names) if fold.release.manifest["atoms"] > CACHED_FROM else None
    atoms = fold.release.atoms().select(COLUMNS).collect()
    whole = cached or Search.among(atoms, fold.names)
    search = whole.without(fold.hidden)
    new = fold.new.drop_nulls("name").select("aui", "concept", "name", "source", "source_concept", "group", "earlier")
    new = new.sort("aui").with_columns(importance=1.0, as_given=False)
    given = _sample(new, wanted, rng, pl.coalesce(POOL, "aui")).with_columns(as_given=True)
    if fold.number != REAL_PAIR:
        given = _balanced(given)
    yield given, search
    renamed = _sample(new, NEW_SOURCE * len(given), rng, pl.coalesce(POOL, "aui"), by_group=True)
    yield renamed.with_columns(RENAMED), search
    bare = _balanced(_sample(new, BARE * len(given), rng, pl.col("aui"), by_group=True))
    # Some keep their source, as when a user leaves out the source concept.
    sourced = pl.col("source_concept").is_not_null() & pl.Series(rng.random(len(bare)) < 0.25)
    yield bare.with_columns(**BARE_TERMS | {"source": pl.when(sourced).then("source")}), search
    if fold.number == REAL_PAIR:
        return
    # These examples need not be new to the encoder, since users' terms are often not.
    is_withheld = withheld(atoms["concept"])
    absent = atoms["aui"].filter(is_withheld)
    atoms = atoms.filter(~is_withheld)
    restated = _restated(atoms, NEW_SOURCE * len(given), rng)
    if len(restated):
        others = whole.without(pl.concat([absent, restated["aui"]]))
        yield pl.concat([restated.with_columns(RENAMED), restated.with_columns(importance=0.25)]), others
    yield _typed(_known(atoms, TYPED * len(given), rng), rng), whole.without(absent)
    unknown = _sample(bare, TYPED / 2 * len(given), rng, pl.col("aui"))
    yield _typed(unknown.with_columns(synonym="name", importance=pl.col("importance") / 2), rng), search
    for terms, vocabulary in _in_excerpts(atoms, new, len(given), rng):
        yield terms.with_columns(importance=1.0, as_given=False), Search.among(vocabulary, fold.names)


def _in_excerpts(
    atoms: pl.DataFrame, new: pl.DataFrame, given: int, rng: np.random.Generator
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Small vocabularies of all sorts, and then large ones of concepts that the encoder has never seen."""
    excerpts = Excerpts(atoms)
    terms = new[rng.permutation(len(new))].unique("concept", keep="first", maintain_order=True)
    with_synonyms = _known(atoms.filter(pl.col("concept").is_duplicated()), given * sum(SMALL_EXCERPTS.values()), rng)
    everyday = with_synonyms.unique("concept", keep="first", maintain_order=True)
    for size, share in SMALL_EXCERPTS.items():
        for some in _sample(everyday, share * given, rng, pl.col("aui"), by_group=True).iter_slices(size):
            drawn, vocabulary = excerpts.draw(some, rng, rng.random(), rng.uniform(0.1, 0.6))
            untyped = rng.random() < 0.7  # as in an ontology without semantic types
            yield drawn, vocabulary.with_columns(group=pl.lit(None, pl.String)) if untyped else vocabulary
    unseen = terms.filter(pl.col("earlier").list.len() == 0)
    for _ in range(LARGE_EXCERPTS):
        yield excerpts.draw(_sample(unseen, min(LARGE, IN_LARGE * given), rng, pl.col("aui"), by_group=True), rng)


def _sample(
    terms: pl.DataFrame, wanted: float, rng: np.random.Generator, unit: pl.Expr, by_group: bool = False
) -> pl.DataFrame:
    """Whole units, for about that many terms. `by_group` favours the small groups, as users' terms do."""
    lots = draw(terms.select(unit).to_series(), int(rng.integers(2**31)), "examples")
    if by_group:
        lots = lots * terms.select(pl.len().over("group") ** 0.6).to_series()
    return terms.filter(lots <= lots.bottom_k(max(int(wanted), 1)).max()) if len(terms) else terms


def _balanced(terms: pl.DataFrame) -> pl.DataFrame:
    """How many of a holdout's concepts are new is arbitrary, so both answers are made equally likely."""
    return terms.with_columns(importance=pl.len() / 2 / pl.len().over(pl.col("earlier").list.len() == 0))


def _restated(atoms: pl.DataFrame, wanted: float, rng: np.random.Generator) -> pl.DataFrame:
    """All that one source calls a concept which another has too. That is how most of a new source arrives."""
    shared = atoms.filter(pl.col("source").ne(pl.first("source")).any().over("concept")).sort("aui")
    lots = draw(shared["concept"] + shared["source"], int(rng.integers(2**31)), "restated")
    one_source = shared.with_columns(lot=lots).filter(pl.col("lot") == pl.min("lot").over("concept"))
    terms = _sample(tidy(one_source).drop_nulls("name"), wanted, rng, pl.col("concept"))
    return terms.with_columns(earlier=pl.concat_list("concept"), importance=1.0, as_given=False)


def _known(atoms: pl.DataFrame, wanted: float, rng: np.random.Generator) -> pl.DataFrame:
    """Some atoms that the lexicon has, each with a `synonym`."""
    some = atoms[np.sort(rng.permutation(len(atoms))[: int(20 * wanted)])].sort("aui")
    terms = _sample(some.filter(pl.col("name").str.len_chars().is_between(4, 60)), wanted, rng, pl.col("aui"), True)
    synonyms = atoms.join(terms, on="concept", how="semi").sort("aui").unique("concept", keep="last")
    terms = terms.join(synonyms.select("concept", synonym="name"), on="concept", maintain_order="left")
    return terms.with_columns(earlier=pl.concat_list("concept"), importance=1.5, as_given=False)


def _typed(terms: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """A variant that is narrower than its concept is a new one, with that concept as its parent."""
    names = zip(terms["name"], terms["synonym"], terms["name"].gather(rng.permutation(len(terms))), strict=True)
    typed = pl.DataFrame(
        [as_typed(*three, rng) for three in names], {"name": pl.String, "same": pl.Boolean}, orient="row"
    )
    return terms.with_columns(typed, **BARE_TERMS).with_columns(
        earlier=pl.when("same").then("earlier").otherwise([]), broader="earlier"
    )


def _answered(terms: pl.DataFrame, search: Search) -> pl.DataFrame:
    def answer(part: pl.DataFrame, pools: Pools) -> pl.DataFrame:
        candidates = Candidates.find(part, pools, search)
        same, broader, parents = (candidates.among(part[name], search) for name in ("earlier", "broader", "parents"))
        closest = _first_of_each(same, broader, parents)
        # The last candidate, a concept that was not found, is right only if no other is.
        exists = part["earlier"].list.len().to_numpy() > 0
        same = np.column_stack([same, exists])
        closest = np.column_stack([closest, exists])
        found = {
            "features": with_unlisted(candidates.features.astype(np.float16)).view(np.uint16),
            "same": same & (same.cumsum(1) == 1),
            "closest": closest & (closest.cumsum(1) == 1),
            "same_spelling": candidates.same_spelling,
            "has_namesake": candidates.name_shares.any(1),
            "namesake_is_right": (candidates.name_shares * same[:, :-1]).any(1),
            "repeated": candidates["repeated"].any(1),
        }
        kept = part.select("concept", "source", "source_concept", "as_given", pl.col("importance").cast(pl.Float64))
        return kept.with_columns(pl.Series(name, np.asarray(values)) for name, values in found.items())

    return in_pieces(answer, terms, Pools.of(terms))


def _first_of_each(*choices: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each term, the first of the choices that marks any candidate."""
    return np.select([marks.any(1, keepdims=True) for marks in choices], choices, False)
