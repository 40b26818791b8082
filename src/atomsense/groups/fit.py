"""Fit the model of groups, types and concepts on a release. DVC and `train` both call this."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl

from atomsense.concepts.fit import fit as fit_concepts
from atomsense.encoders.encoders import Encoders
from atomsense.encoders.names import NameEncoder
from atomsense.encoders.pieces import PieceEncoder
from atomsense.errors import InputError
from atomsense.groups.embedding import uses_transformer, validation_atoms
from atomsense.groups.evaluation import outcomes, summarise
from atomsense.groups.fused import model as fused
from atomsense.groups.fused.embedded import Encode
from atomsense.groups.fused.fit import fit_fused
from atomsense.groups.model import VALIDATION, GroupModel
from atomsense.groups.paper.fit import Log, Pair, fit_baselines
from atomsense.groups.settings import GroupSettings
from atomsense.learning.folds import Fold, holdout_fold, names_of_all, names_without_holdout, real_pair
from atomsense.learning.splits import new_atoms, training_atoms
from atomsense.release.tables import Release
from atomsense.runtime.kinds import GROUPS_MODEL, MODEL_KINDS
from atomsense.runtime.progress import steps
from atomsense.runtime.staging import scratch_beside
from atomsense.runtime.storage import MANIFEST, assemble, read_json, stored

FEWEST_CONCEPTS = 20
SIDE_BY_SIDE_UP_TO = 4_000_000  # atoms; the fused model and the ranker of concepts each need 1 GB for a million
PAPER_PARTS = ("waterfall", "network", "calibration")


@dataclass(frozen=True)
class Inputs:
    """A release, and what the steps before `fit` made of it."""

    name: str
    release: Release
    pretrained: Path  # has the transformer as `encoder`, its `pieces`, and the baselines' `words`
    embeddings: Path
    names: Path  # the name encoder that has not seen the first holdout

    def encoders(self) -> Encoders:
        return Encoders(self.pretrained, self.embeddings)

    def fused_encoders(self, names: NameEncoder, settings: GroupSettings) -> dict[str, Encode]:
        encoders: dict[str, Encode] = {"names": names.encode, "pieces": PieceEncoder(self.pretrained / "pieces").encode}
        if uses_transformer(self.release, settings):
            transformer = self.encoders().transformer
            encoders["transformer"] = lambda texts: transformer(pl.Series(texts, dtype=pl.String))[:]
        return encoders

    def first_fold(self, atoms: pl.DataFrame, settings: GroupSettings) -> Fold:
        if atoms["concept"].n_unique() < FEWEST_CONCEPTS:
            raise InputError(f"{self.name}: has fewer than {FEWEST_CONCEPTS} concepts with a group to learn from.")
        return holdout_fold(self.release, atoms, settings.sampling, 0, NameEncoder.open(self.names))


def fit(
    inputs: Inputs,
    settings: GroupSettings,
    out: Path,
    previous: tuple[Release, Path] | None = None,
    log: Log = lambda *_: None,
) -> None:
    """`previous` is the release before and its model, whose answers on the new atoms teach and calibrate this one."""
    release = inputs.release
    sampling = settings.sampling
    atoms = training_atoms(inputs.release)
    step = steps(inputs.name, 4 + settings.baselines)
    with scratch_beside(out.resolve(), "parts") as parts, ThreadPoolExecutor(1) as beside:
        step("holdouts")
        folds, names = _holdouts(inputs, atoms, settings)
        names.save(parts / "names")
        earlier = GroupModel(previous[1]) if previous else None
        pair = real_pair(release, previous[0], earlier.names) if previous and earlier else None
        # Each of the two mostly keeps one core busy.
        all_folds = [*folds, *filter(None, [pair])]
        concepts = beside.submit(fit_concepts, all_folds, settings.suggest, sampling.seed, parts / "scorer")
        if len(atoms) > SIDE_BY_SIDE_UP_TO:
            concepts.result()

        step("the fused model")
        encoders = inputs.fused_encoders(names, settings)
        holdouts = [(fold.hidden, inputs.fused_encoders(fold.names, settings)) for fold in folds]
        taught = None
        if earlier and pair and earlier.manifest["encoders"]["fused"] == list(encoders):
            earlier_encoders = inputs.fused_encoders(pair.names, settings)
            before = fused.FusedModel.open(earlier.folder / "fusion", earlier_encoders.__getitem__)
            taught = before.experts, pair.new["aui"]
        with stored(parts / "fusion", fused.KIND) as (folder, _):
            fit_fused(atoms, encoders, holdouts, taught, settings.fused, sampling).save(folder)

        baselines = None
        if settings.baselines:
            step("the paper's methods")
            tested = None
            if previous and earlier:
                new = sampling.for_testing(new_atoms(release, previous[0]))
                tested = Pair(f"{earlier.manifest['release']} -> {inputs.name}", earlier.folder, new)
            baselines = fit_baselines(atoms, settings, inputs.encoders(), tested, parts, log)

        step("the ranker of concepts")
        concepts.result()

        step("the withheld concepts")
        masked = fused.FusedModel.open(parts / "fusion", encoders.__getitem__, masked=True)
        validation = outcomes(validation_atoms(atoms, sampling), masked, baselines)
        (parts / VALIDATION).parent.mkdir()
        validation.write_parquet(parts / VALIDATION)
        folders = _folders(inputs, settings, parts)
        facts = _facts(inputs, settings, folders, list(encoders))
        facts["validation"] = summarise(validation.filter(view="as given"))
        assemble(MODEL_KINDS[GROUPS_MODEL], folders | {"validation": parts / "validation"}, facts, out)


def _holdouts(inputs: Inputs, atoms: pl.DataFrame, settings: GroupSettings) -> tuple[list[Fold], NameEncoder]:
    """The folds, and the name encoder that serves. A large release has more synonyms than one encoder can learn."""
    release = inputs.release
    sampling = settings.sampling
    folds = [inputs.first_fold(atoms, settings)]
    for number in range(1, sampling.folds(atoms, settings.fused.most_folds)):
        own = sampling.of_fold(number)
        folds.append(holdout_fold(release, atoms, own, number, names_without_holdout(release, own, settings.names)))
    return folds, names_of_all(release, settings.names, sampling.seed) if len(folds) > 1 else folds[0].names


def _folders(inputs: Inputs, settings: GroupSettings, parts: Path) -> dict[str, Path]:
    own = ["names", "fusion", "scorer", *PAPER_PARTS * settings.baselines]
    shared = ["pieces", "encoder", "words"] if settings.baselines else ["pieces"]
    shared += ["encoder"] * uses_transformer(inputs.release, settings)
    return {part: parts / part for part in own} | {part: inputs.pretrained / part for part in shared}


def _facts(inputs: Inputs, settings: GroupSettings, folders: dict[str, Path], fused: list[str]) -> dict[str, Any]:
    """What a model says about itself."""
    parts = {part: read_json(folder / MANIFEST) for part, folder in folders.items()}
    pretrained = {"transformer": "pieces", "words": "words"}
    own = {section: asdict(getattr(settings, section)) for section in ("names", "fused", "suggest")}
    return {
        "release": inputs.name,
        **asdict(settings.sampling),
        "encoders": {kind: parts[part]["name"] for kind, part in pretrained.items() if part in parts}
        | {"fused": fused},
        "settings": own | {part: facts["settings"] for part, facts in parts.items() if part in PAPER_PARTS},
        "hashes": {"release": inputs.release.digest} | {part: facts["digest"] for part, facts in parts.items()},
        "calibrated_on": parts["calibration"]["pairs"] if settings.baselines else [],
    }
