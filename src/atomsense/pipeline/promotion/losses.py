"""The gate on what a release has lost. A model of half a release passes every test that is drawn from that half."""

import json
from dataclasses import dataclass

import polars as pl

from atomsense.pipeline.promotion.inventory import ALL, Earlier, Loss, inventory, losses
from atomsense.pipeline.promotion.record import INVENTORY, Version
from atomsense.pipeline.promotion.settings import Gates
from atomsense.pipeline.promotion.verdict import Gate
from atomsense.runtime.kinds import SENSES_MODEL


@dataclass(frozen=True)
class Baseline:
    """An earlier release, or the champion's, and what the candidate's has lost of it."""

    name: str
    losses: list[Loss]
    releases_since: list[Earlier]  # between it and the candidate's


def losses_gate(candidate: Version, champion: Version | None, limits: Gates, name: str) -> Gate:
    baselines = _baselines(candidate, champion)
    if not baselines:
        return Gate.not_measured(name, "its record holds no earlier release, and there is no other champion")
    accepted = limits.accepted_losses.get(candidate.release, {})
    figures = []
    unaccepted = []
    to_accept: dict[str, int] = {}
    for baseline in baselines:
        settled = _accepted_sources(baseline.releases_since, limits)
        large = [loss for loss in baseline.losses if _is_large(loss, limits)]
        refused = [
            loss for loss in large if loss.source not in settled and accepted.get(loss.source) != _left(candidate, loss)
        ]
        shown = ", ".join(map(str, refused or large or baseline.losses[:1]))
        figure = f"since {baseline.name}, {shown}"
        if refused:
            unaccepted.append(figure)
            to_accept |= {loss.source: _left(candidate, loss) for loss in refused}
        elif large:
            figure += ", which is accepted"
        figures.append(figure)
    advice = _advice(candidate.release, unaccepted, limits.accepted_losses | {candidate.release: accepted | to_accept})
    needed = f"at most {100 * limits.max_lost_atoms:g}% of all, and {100 * limits.max_lost_source:g}% of a large source"
    return Gate.measured(name, not unaccepted, "; ".join(figures), needed, advice)


def _advice(release: str, vanished: list[str], accepted_losses: dict[str, dict[str, int]]) -> str:
    setting = json.dumps(accepted_losses, ensure_ascii=False)  # JSON is YAML too
    return (
        f"Much has vanished from {release}: {'; '.join(vanished)}. Check that its files are whole and that `filters` "
        "are as you meant, and run `dvc repro` again. If the release has really shrunk, accept what is left of it "
        f"under `gates` in params.yaml, which retrains nothing: `accepted_losses: {setting}`"
    )


def _accepted_sources(releases: list[Earlier], limits: Gates) -> set[str]:
    """A loss that was accepted for one release need not be accepted again for the next."""
    return {
        source
        for earlier in releases
        for source, left in limits.accepted_losses.get(earlier.release, {}).items()
        if left == earlier.sizes.get(source, 0)
    }


def _is_large(loss: Loss, limits: Gates) -> bool:
    limit = limits.max_lost_atoms if loss.source == ALL else limits.max_lost_source
    return loss.lost > limit * loss.had


def _left(candidate: Version, loss: Loss) -> int:
    """A loss is accepted by what is left. That is the same against every baseline, and any further loss changes it."""
    if "sizes" not in candidate.facts:
        return loss.had - loss.lost
    return int(candidate.facts["sizes"].get(loss.source, 0))


def _baselines(candidate: Version, champion: Version | None) -> list[Baseline]:
    """The release before, every other since the champion's, and what the champion itself was trained on."""
    line = candidate.earlier
    baselines = [Baseline(one.release, one.losses, line[place + 1 :]) for place, one in enumerate(line)]
    # What vanished before the champion's release was judged when the champion was promoted.
    names = [one.release for one in line]
    since_champion = line
    if champion and champion.release == candidate.release:
        baselines = baselines[-1:]
        since_champion = []
    elif champion and champion.release in names:
        baselines = baselines[names.index(champion.release) :]
        since_champion = baselines[0].releases_since
    if champion and champion.number != candidate.number:
        lost = _lost_since(champion, candidate)
        if all(lost != baseline.losses for baseline in baselines):
            baselines.append(Baseline(f"the champion, {champion}", lost, since_champion))
    return baselines


def _lost_since(champion: Version, candidate: Version) -> list[Loss]:
    """Records of 0.3.0 and earlier hold no inventory, so what else both versions have must do."""
    if "sizes" in champion.facts and "sizes" in candidate.facts:
        return losses(champion.table(INVENTORY), candidate.table(INVENTORY))
    if candidate.name == SENSES_MODEL:
        return losses(_concepts(champion), _concepts(candidate), "concepts")
    gone = champion.trained_on.join(candidate.trained_on, on="id", how="anti")
    found = [Loss(ALL, len(champion.trained_on), len(gone))]
    if "atoms" in champion.cases and "sizes" in candidate.facts:
        _, *by_source = losses(inventory(champion.cases["atoms"]), candidate.table(INVENTORY), "sampled atoms")
        found += by_source
    return found


def _concepts(version: Version) -> pl.DataFrame:
    """Each source's concepts in a sense model, laid out as an inventory."""
    lexicon = version.model.index.lexicon
    sources = pl.Series(lexicon.sources, dtype=pl.String).gather(lexicon.atoms["source"])
    concepts = lexicon.concepts["concept"].gather(lexicon.atoms["concept"])
    return pl.DataFrame({"source": sources, "key": concepts}).filter(pl.col("source") != "").unique()
