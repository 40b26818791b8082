"""The steps from releases to models, and where each one's output lies. DVC and `train` run the same steps."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from atomsense.encoders.encoders import Encoders, embed
from atomsense.errors import InputError
from atomsense.formats.documents import SUFFIXES, read_documents
from atomsense.groups.evaluation import cross_fitted, summarise, with_fused
from atomsense.groups.paper.calibration import Calibration, CalibrationSettings, read_tally, save_calibration, tally
from atomsense.groups.paper.settings import NetworkSettings
from atomsense.groups.paper.waterfall import Waterfall, WaterfallSettings, fit_waterfall
from atomsense.learning.splits import Sampling
from atomsense.learning.terms import tidy
from atomsense.opendata.abstracts import corpus_path
from atomsense.release.tables import Release
from atomsense.runtime.locations import cache
from atomsense.runtime.storage import MANIFEST, read_json, staged, stored

if TYPE_CHECKING:
    from atomsense.groups.fused.training import Training
    from atomsense.groups.paper.classifier import Examples
    from atomsense.groups.paper.panel import Panel

# Each part is fitted on the whole release, and again without the atoms that imitate a next release.
WHOLE, IMITATION = "whole", "imitation"


@dataclass(frozen=True)
class Study:
    root: Path
    releases: dict[str, Path]  # oldest first
    sampling: Sampling
    cluster: str | None = None

    @property
    def encoders(self) -> Path:
        return self.root / "models"

    @property
    def earliest(self) -> str:
        return next(iter(self.releases))

    @property
    def newest(self) -> str:
        return next(reversed(self.releases))

    def embeddings(self, name: str) -> Path:
        return self.root / "data/embeddings" / name

    def fitted(self, name: str, part: str) -> Path:
        return self.root / "models/groups" / name / part

    def fused(self, name: str, part: str = "model") -> Path:
        return self.root / "models/fused" / name / part

    def scorer(self, name: str) -> Path:
        return self.root / "models/scorers" / name

    def release(self, name: str) -> Release:
        return Release(self.releases[name])

    def previous(self, name: str) -> str | None:
        names = [None, *self.releases]
        return names[names.index(name) - 1]

    def atoms(self, name: str) -> pl.DataFrame:
        return tidy(self.release(name).labelled())

    def new_atoms(self, name: str) -> pl.DataFrame:
        return tidy(self.release(name).labelled_since(self.release(self.previous(name) or name)))

    def test_atoms(self, name: str) -> pl.DataFrame:
        """The sample of a release's new atoms that tests its predecessor's model and calibrates later ones."""
        return self.sampling.for_testing(self.new_atoms(name))

    def prepare_words(self, source: str) -> None:
        """Convert a .bin file of word vectors, or train them on a text and the earliest release's names."""
        from atomsense.encoders.word_files import convert_words
        from atomsense.encoders.word_training import train_words

        path = corpus_path(source)
        if not (path.is_dir() or path.name.lower().endswith(SUFFIXES)):
            convert_words(path, self.encoders / "words")
            return
        corpus = pl.Series((document.text.strip() for document in read_documents(path, by_line=True)), dtype=pl.String)
        texts = pl.concat([corpus, self.atoms(self.earliest)["name"]])
        train_words(self.sampling.for_words(texts), self.sampling.seed, self.encoders / "words", Path(source).name)

    def embed(self, name: str) -> None:
        atoms, previous = self.atoms(name), self.previous(name)
        sampling, new = self.sampling, self.new_atoms(name)
        held_out = atoms.filter(sampling.imitated_new(atoms))
        samples = [sampling.for_training(atoms).drop("rate"), atoms.filter(sampling.in_fusion(atoms))]
        samples += [pick(rows) for pick in (sampling.for_testing, sampling.for_lessons) for rows in (held_out, new)]
        needed = pl.concat(sample.select("name", "source_name", "hierarchy") for sample in samples)
        contexts = pl.concat([needed["source_name"], needed["hierarchy"]])
        after = self.embeddings(previous) if previous else None
        encoders = Encoders.open(self.encoders, after, self.cluster)
        embed(encoders, needed["name"], contexts, after, cache() / "embeddings", self.embeddings(name))

    def fit_waterfall(self, name: str, settings: WaterfallSettings) -> None:
        atoms, out = self.atoms(name), self.fitted(name, "waterfall")
        fit_waterfall(atoms, settings, out / WHOLE)
        fit_waterfall(atoms.filter(~self.sampling.imitated_new(atoms)), settings, out / IMITATION)

    def tuning_data(self) -> tuple["Examples", pl.Series]:
        """Of the earliest release, since every later one is a test set."""
        from atomsense.groups.paper.classifier import Examples

        atoms = self.sampling.for_training(self.atoms(self.earliest))
        in_validation = self.sampling.in_validation(atoms)
        if not 0 < in_validation.sum() < len(atoms) - 1:
            raise InputError(f"{self.earliest}: has too few concepts for an 80/20 split. Set tuning.trials to 0.")
        return Examples.of(atoms, Encoders.open(self.encoders, self.embeddings(self.earliest))), in_validation

    def fit_network(
        self, name: str, settings: NetworkSettings, log: Callable[[dict[str, float], int], None] = lambda *_: None
    ) -> None:
        from atomsense.groups.paper.classifier import Examples, fit_classifier

        atoms, encoders = self.atoms(name), Encoders.open(self.encoders, self.embeddings(name))
        sample = self.sampling.for_training(atoms.with_columns(held_out=self.sampling.imitated_new(atoms)))

        def fit(rows: pl.DataFrame, variant: str) -> None:
            out, examples = self.fitted(name, "network") / variant, Examples.of(rows, encoders)
            fit_classifier(
                examples, settings, self.sampling.seed, out, lambda epoch, loss: log({f"loss/{variant}": loss}, epoch)
            )

        fit(sample, WHOLE)
        fit(sample.filter(~pl.col("held_out")), IMITATION)

    def calibrate(self, name: str, settings: CalibrationSettings) -> None:
        """Tally every pair up to this release, and the release imitated inside it. Nothing later is read."""
        panel, previous = self._panel(name, IMITATION, name), self.previous(name)
        imitated, past, pairs = panel.outcomes(self._imitated(self.atoms(name))), [], []
        if previous:
            earlier = self.fitted(previous, "calibration")
            latest = self._panel(previous, WHOLE, name).outcomes(self.test_atoms(name))
            past = [read_tally(earlier).filter(~pl.col("imitated")), tally(latest, imitated=False)]
            pairs = [*read_json(earlier / MANIFEST)["pairs"], f"{previous} -> {name}"]

        def calibrated(outcomes: pl.DataFrame) -> Calibration:
            counts = pl.concat([*past, tally(outcomes, imitated=True)])
            return Calibration(counts, settings, panel.waterfall.order)

        validation = cross_fitted(imitated, calibrated, self.sampling.in_first_half(imitated))
        out = self.fitted(name, "calibration")
        save_calibration(calibrated(imitated).counts, settings, out, pairs=pairs)
        with staged(self.fitted(name, "validation.parquet")) as draft:
            validation.write_parquet(draft)

    def fusion_training(self, name: str) -> "Training":
        """Its lessons come from imitations of the release, and from the pair that ends in it."""
        from atomsense.groups.fused.model import Fusion
        from atomsense.groups.fused.training import REAL_PAIR, Exam, Training

        encoders, previous, pair = Encoders.open(self.encoders, self.embeddings(name)), self.previous(name), None
        if previous and len(new := self.new_atoms(name)):
            earlier = Fusion.open(self.fused(previous), Waterfall(self.fitted(previous, "waterfall") / WHOLE), encoders)
            pair = Exam(REAL_PAIR, earlier.experts, new.with_columns(weight=1.0))
        return Training(self.atoms(name), encoders, self.sampling, pair)

    def fuse(self, name: str) -> None:
        from atomsense.groups.fused.model import KIND

        training = self.fusion_training(name)
        with stored(self.fused(name), KIND) as (folder, _):
            training.fusion().save(folder)
        with staged(self.fused(name, "held_out.parquet")) as draft:
            training.held_out().write_parquet(draft)

    def held_out(self, name: str) -> pl.DataFrame:
        """The fused model's answers for atoms that it did not learn from, by `fold`."""
        return pl.read_parquet(self.fused(name, "held_out.parquet"), glob=False)

    def validation(self, name: str) -> pl.DataFrame:
        """Every method's answers on the imitated release."""
        paper = pl.read_parquet(self.fitted(name, "validation.parquet"), glob=False)
        return with_fused(paper, self.held_out(name).filter(fold=0).drop("fold"))

    def parts(self, name: str) -> dict[str, Path]:
        return {
            "waterfall": self.fitted(name, "waterfall") / WHOLE,
            "network": self.fitted(name, "network") / WHOLE,
            "calibration": self.fitted(name, "calibration"),
            "fusion": self.fused(name),
            "scorer": self.scorer(name),
            "words": self.encoders / "words",
            "encoder": self.encoders / "encoder",
        }

    def facts(self, name: str) -> dict[str, Any]:
        """What a model says about itself."""
        parts = {part: read_json(folder / MANIFEST) for part, folder in self.parts(name).items()}
        return {
            "release": name,
            "sample": self.sampling.sample,
            "seed": self.sampling.seed,
            "encoders": {"transformer": parts["encoder"]["name"], "words": parts["words"]["name"]},
            "settings": {part: parts[part]["settings"] for part in ("waterfall", "network", "calibration")},
            "hashes": {"release": self.release(name).digest} | {part: parts[part]["digest"] for part in parts},
            "calibrated_on": parts["calibration"]["pairs"],
            "validation": summarise(self.validation(name).filter(view="as given")),
        }

    def _imitated(self, atoms: pl.DataFrame) -> pl.DataFrame:
        return self.sampling.for_testing(atoms.filter(self.sampling.imitated_new(atoms)))

    def _panel(self, name: str, variant: str, embedded: str) -> "Panel":
        from atomsense.groups.paper.classifier import Classifier
        from atomsense.groups.paper.panel import Panel

        return Panel(
            Waterfall(self.fitted(name, "waterfall") / variant),
            Classifier(self.fitted(name, "network") / variant),
            Encoders.open(self.encoders, self.embeddings(embedded)),
        )
