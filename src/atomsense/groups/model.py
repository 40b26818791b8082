"""The model of groups, types and concepts, as one folder. Each part is opened when it is first asked."""

from collections.abc import Sequence
from functools import cached_property
from math import isnan
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from atomsense.encoders.names import NameEncoder
from atomsense.encoders.pieces import PieceEncoder
from atomsense.encoders.transformer import TransformerEncoder
from atomsense.errors import InputError
from atomsense.groups.answering import answered
from atomsense.groups.fused.embedded import Encode
from atomsense.groups.fused.model import Answers, FusedModel
from atomsense.groups.methods import AUDIT_CONFIDENCE, MIN_CONFIDENCE, PAPER_METHODS, Method
from atomsense.learning.metrics import rounded_down
from atomsense.learning.pools import Answerer, Pools
from atomsense.release.semantic_types import TYPE_NAMES
from atomsense.runtime.kinds import GROUPS_MODEL, MODEL_KINDS
from atomsense.runtime.storage import read_manifest

if TYPE_CHECKING:
    from atomsense.concepts.model import ConceptModel
    from atomsense.groups.paper.model import Baselines
    from atomsense.release.tables import Release

VALIDATION = "validation/outcomes.parquet"
COLUMNS = {
    "predicted_group": pl.String,
    "confidence": pl.Float64,
    "predicted_type": pl.String,
    "type_confidence": pl.Float64,
    "needs_review": pl.Boolean,
    "evidence": pl.String,
}


class GroupModel:
    """With `masked`, it does not look up the withheld concepts, and so can be judged on them."""

    def __init__(self, folder: Path, masked: bool = False) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder, MODEL_KINDS[GROUPS_MODEL])
        self._masked = masked
        self.methods: list[Method] = list(PAPER_METHODS) if (folder / "waterfall").exists() else []
        if (folder / "fusion").exists():
            self.methods.append(Method.FUSED)

    def predict(
        self, terms: Any, method: str | None = None, min_confidence: float = MIN_CONFIDENCE, column: str | None = None
    ) -> Any:
        """Add `predicted_group`, `confidence`, `predicted_type`, `type_confidence`, `needs_review` and `evidence`.

        `terms` is a list of names or of dicts, or a data frame with `name` and optionally `source`,
        `source_concept` and `hierarchy`. A polars frame gives a polars frame, and all else a pandas one.
        Terms of one source concept help each other, so give them in one call. The default `method` is `fused`.
        `column` is the header of the names, if it is not `name`.
        """
        return answered(terms, self.predictor(method, min_confidence), column)

    def suggest(
        self,
        terms: Any,
        release: str | PathLike[str],
        min_confidence: float = MIN_CONFIDENCE,
        column: str | None = None,
        sources: Sequence[str] = (),
        always_match: bool = False,
    ) -> Any:
        """Add what `predict` does, and the suggested concept with its name, code, confidence and candidates.

        The concept is one of `release`, which is an ingested folder or anything that `ingest` takes. It is null if the
        term seems to be a new one, unless `always_match`. With `sources`, only those vocabularies are searched.
        """
        from atomsense.release.opening import opened

        return answered(terms, self.suggester(opened(Path(release)), min_confidence, sources, always_match), column)

    @staticmethod
    def audit(release: str | PathLike[str], min_confidence: float = AUDIT_CONFIDENCE) -> Any:
        """The concepts of a release whose group is probably wrong, surest first. No trained model takes part."""
        from atomsense.groups.audit import audit
        from atomsense.release.opening import opened

        return audit(opened(Path(release)), min_confidence, seed=0).to_pandas()

    def rules(self) -> pl.DataFrame:
        """The rules that step 5 of the waterfall mined."""
        self._method(Method.WATERFALL)
        return self.baselines.parts.waterfall.rules()

    def predictor(self, method: str | None, min_confidence: float) -> Answerer:
        chosen = self._method(method)
        return lambda terms, pools: _table(self._answers(terms, pools, chosen), min_confidence)

    def suggester(
        self, release: "Release", min_confidence: float, sources: Sequence[str] = (), always_match: bool = False
    ) -> Answerer:
        predict = self.predictor(Method.FUSED, min_confidence)
        suggest = self.concepts.suggester(release, sources, always_match)
        # An existing concept has its group already, so doubt about the group counts only for a new one.
        is_new = pl.col("suggested_concept").is_null()
        in_doubt = pl.col("concept_confidence") < min_confidence
        needs_review = in_doubt | (is_new & pl.col("needs_review"))
        return lambda terms, pools: (
            predict(terms, pools).hstack(suggest(terms, pools)).with_columns(needs_review=needs_review)
        )

    def outcomes(self, atoms: pl.DataFrame, embeddings: Path | None = None) -> pl.DataFrame:
        """Every method's answers for labelled atoms. Strings that `embeddings` holds are not encoded again."""
        from atomsense.groups.evaluation import outcomes

        self._method(Method.FUSED)
        return outcomes(atoms, self.fused, self._baselines(embeddings) if Method.WATERFALL in self.methods else None)

    @cached_property
    def names(self) -> NameEncoder:
        return NameEncoder.open(self.folder / "names")

    @cached_property
    def fused(self) -> FusedModel:
        return FusedModel.open(self.folder / "fusion", self._encoder, self._masked)

    @cached_property
    def concepts(self) -> "ConceptModel":
        from atomsense.concepts.model import ConceptModel

        self._method(Method.FUSED)
        return ConceptModel(self.folder / "scorer", self.names)

    @cached_property
    def baselines(self) -> "Baselines":
        return self._baselines(None)

    def _encoder(self, name: str) -> Encode:
        match name:
            case "names":
                return self.names.encode
            case "pieces":
                return PieceEncoder(self.folder / "pieces").encode
            case "words":
                from atomsense.encoders.words import WordEncoder

                return WordEncoder(self.folder / "words").encode
            case _:
                return TransformerEncoder(self.folder / "encoder", in_bulk=name == "bulk_transformer").encode

    def _baselines(self, embeddings: Path | None) -> "Baselines":
        from atomsense.encoders.encoders import Encoders
        from atomsense.groups.paper.model import Baselines

        return Baselines.open(self.folder, Encoders(self.folder, embeddings))

    def _method(self, method: str | None) -> Method:
        if method is None:
            return self.methods[-1]
        if method not in list(Method):
            raise InputError(f"There is no method {method!r}. Choose from {', '.join(Method)}.")
        if method not in self.methods:
            lacks = (
                "`fused`, types and `suggest`" if method == Method.FUSED else "the paper's methods (groups.baselines)"
            )
            raise InputError(f"This model of {self.manifest['release']} was trained without {lacks}. Train it again.")
        return Method(method)

    def _answers(self, terms: pl.DataFrame, pools: Pools, method: Method) -> Answers:
        groups: Answers = {}
        if method != Method.FUSED:
            decided = self.baselines.predict(terms, method)
            groups = {column.name: column.to_numpy() for column in decided}
        if Method.FUSED not in self.methods:
            return groups | {"predicted_type": [None] * len(terms), "type_confidence": np.full(len(terms), np.nan)}
        terms = self.fused.spell(terms)
        scores = self.fused.experts.scores(terms)
        groups = groups or self.fused.groups(terms, scores, pools, self._plausibility(terms))
        return groups | self.fused.types(terms, scores, pools, groups)

    def _plausibility(self, terms: pl.DataFrame) -> NDArray[np.float64] | None:
        """A model that was trained in format 2 has it from its waterfall."""
        if self.manifest.get("migrated_from") != 2:
            return None
        return self.baselines.parts.answers(terms, ask_network=False)["plausibility"].to_numpy()


def _table(answers: Answers, min_confidence: float) -> pl.DataFrame:
    confidence = rounded_down(answers["confidence"])
    parts = zip(answers["evidence"], answers["predicted_type"], answers["plausibility"].tolist(), strict=True)
    columns = (
        list(answers["predicted_group"]),
        confidence.tolist(),
        answers["predicted_type"],
        [None if isnan(value) else value for value in rounded_down(answers["type_confidence"]).tolist()],
        (confidence < min_confidence).tolist(),
        [_evidence(*row) for row in parts],
    )
    return pl.DataFrame([pl.Series(name, values, COLUMNS[name]) for name, values in zip(COLUMNS, columns, strict=True)])


def _evidence(of_group: str, tui: str | None, plausibility: float) -> str:
    parts = [of_group]
    if tui in TYPE_NAMES:
        parts.append(f"{tui} is {TYPE_NAMES[tui]}")
    if plausibility < 0.5:
        parts.append("the name is not spelt like any term")
    return "; ".join(parts)
