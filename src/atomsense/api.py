"""`load`, `train`, `audit` and `annotate`, which Python users and the command line share."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from atomsense import migrations
from atomsense.errors import InputError, NoModel
from atomsense.groups.methods import AUDIT_CONFIDENCE
from atomsense.pipeline.loading import locate
from atomsense.runtime.kinds import GROUPS_MODEL, MODEL_KINDS, SENSES_MODEL
from atomsense.runtime.progress import notice_once
from atomsense.runtime.staging import scratch_beside
from atomsense.runtime.storage import kind_of, require_replaceable

if TYPE_CHECKING:
    from atomsense.groups.model import GroupModel
    from atomsense.params import Params
    from atomsense.release.adding import Predict
    from atomsense.release.tables import Release
    from atomsense.senses.model import SenseModel
    from atomsense.senses.untrained import UntrainedModel

Location = str | PathLike[str]


def load(model: Location = GROUPS_MODEL) -> Any:
    """A `GroupModel` or a `SenseModel`, from a folder, an MLflow URI or a registered name.

    A name, `semantic-groups` or `word-senses`, means its champion, or its challenger before the first promotion.
    """
    return migrations.open_model(locate(model))


def load_groups(model: Location | None = None) -> "GroupModel":
    from atomsense.migrations.groups import open_groups

    return open_groups(locate(model or GROUPS_MODEL, GROUPS_MODEL))


def load_senses(model: Location | None = None) -> "SenseModel":
    from atomsense.migrations.senses import open_senses

    return open_senses(locate(model or SENSES_MODEL, SENSES_MODEL))


def annotating_model(model: Location | None, release: Location | None) -> "UntrainedModel":
    """A release needs no model, and does without if none is named and none is registered."""
    try:
        return load_senses(model)
    except NoModel:
        if model or not release:
            raise
    from atomsense.senses.untrained import UntrainedModel

    notice_once("No sense model is registered, so the release's names are found without their context.")
    return UntrainedModel()


def annotate(texts: Any, release: Location, model: Location | None = None, **options: Any) -> Any:
    """The mentions of a release's concepts, without training. The `options` are those of a model's `annotate`."""
    return annotating_model(model, release).annotate(texts, release=release, **options)


def train(
    release: Location,
    out: Location,
    previous: Location | None = None,
    params: "Params | Location | None" = None,
    task: str = "groups",
    corpus: Location | None = None,
    annotations: Location | None = None,
    model: Location | None = None,
) -> Any:
    """Train a model outside DVC, without tuning, and save it as the folder `out`.

    For the task `groups`, `previous` is the release before, and the atoms that are new since then calibrate the
    model. For `senses`, `corpus` is unlabelled text and `annotations` is labelled text. With a sense `model` of the
    release at hand, only the annotations are learnt. `params` is a file like params.yaml, less its `releases`.
    """
    from atomsense.formats.outputs import claimed
    from atomsense.params import Params, read_params

    if task not in ("groups", "senses") or (corpus or annotations or model if task == "groups" else previous):
        raise InputError(
            "The task is either groups, which can take a previous release, "
            "or senses, which can take a corpus, annotations and a model."
        )
    if model and not annotations:
        raise InputError("A model is only for learning more from annotations. Give those too.")
    for path in filter(None, (corpus, annotations)):
        if not Path(path).exists():
            raise InputError(f"{path}: no such file or folder.")
    out = Path(out).resolve()
    params = params if isinstance(params, Params) else read_params(Path(params) if params else None)
    untaught = locate(model, SENSES_MODEL) if model else None
    with claimed(out, [untaught]):
        require_replaceable(out, MODEL_KINDS[GROUPS_MODEL if task == "groups" else SENSES_MODEL])
        if untaught and annotations:
            from atomsense.senses.fit import teach

            texts = Path(corpus) if corpus else None
            teach(load_senses(untaught).folder, Path(annotations), out, params.seed, texts)
        elif task == "groups":
            _train_groups(Path(release), Path(previous) if previous else None, params, out)
        else:
            senses = replace(
                params.senses,
                corpus=str(corpus or params.senses.corpus),
                annotations=str(annotations) if annotations else params.senses.annotations,
            )
            _train_senses(Path(release), params.model_copy(update={"senses": senses}), out)
    return load(out)


def audit(release: Location, min_confidence: float = AUDIT_CONFIDENCE) -> Any:
    """The concepts of a release whose group is probably wrong, surest first, as a pandas frame."""
    from atomsense.groups.model import GroupModel

    return GroupModel.audit(release, min_confidence)


def validate(
    release: Path,
    previous: Path | None,
    params: "Params",
    scratch: Path,
    data_docs: Path | None = None,
    predict: "Predict | None" = None,
) -> dict[str, "Release"]:
    """Check a release and its predecessor, ingested into `scratch` if need be. Returns them by name."""
    from atomsense.pipeline.checks.running import enforce, run_suites
    from atomsense.pipeline.checks.suites import release_suites
    from atomsense.release.ingest import ingest
    from atomsense.release.tables import KIND, Release

    releases: dict[str, Release] = {}
    earlier = None
    for source in filter(None, (previous, release)):
        name = source.resolve().stem
        if name in releases:
            name += "-next"
        if kind_of(source) == KIND:
            current = Release(source)
        else:
            current = ingest(source, scratch / "releases" / name, params.filters, params.seed, predict)
        enforce(run_suites(release_suites(current, earlier, params.quality), data_docs, f"Release {name}"), source)
        releases[name] = earlier = current
    return releases


def _train_groups(source: Path, previous: Path | None, params: "Params", out: Path) -> None:
    from atomsense.encoders.pieces import save_pieces
    from atomsense.encoders.transformer import save_encoder
    from atomsense.groups.embedding import embed_release, prepare_words
    from atomsense.groups.fit import Inputs, fit
    from atomsense.learning.folds import names_without_holdout
    from atomsense.opendata.abstracts import corpus_path
    from atomsense.runtime.threads import one_blas_thread

    settings, pretrained = params.for_groups, params.encoders
    with scratch_beside(out, "training") as scratch, one_blas_thread():
        releases = validate(source, previous, params, scratch)
        first, last = next(iter(releases.values())), next(reversed(releases.values()))
        save_encoder(pretrained.transformer, pretrained.max_tokens, scratch / "encoder")
        save_pieces(scratch / "encoder", scratch / "pieces")
        if settings.baselines:
            words = corpus_path(pretrained.words)
            prepare_words(words, first, settings.sampling, scratch / "words", Path(pretrained.words).name)
        before: Inputs | None = None
        for name, release in releases.items():
            inputs = Inputs(name, release, scratch, scratch / "embeddings" / name, scratch / "names" / name)
            earlier, after = (before.release, before.embeddings) if before else (None, None)
            embed_release(release, earlier, settings, scratch, after, inputs.embeddings, params.cluster.address)
            names_without_holdout(release, settings.sampling, settings.names).save(inputs.names)
            predecessor = (earlier, scratch / "model") if earlier else None
            fit(inputs, settings, out if release is last else scratch / "model", predecessor)
            before = inputs


def _train_senses(source: Path, params: "Params", out: Path) -> None:
    from atomsense.encoders.transformer import save_encoder
    from atomsense.learning.folds import names_of_all
    from atomsense.opendata.abstracts import corpus_path
    from atomsense.pipeline.predicting import predictor
    from atomsense.runtime.threads import one_blas_thread
    from atomsense.senses.fit import fit

    with scratch_beside(out, "training") as scratch, one_blas_thread():
        ((name, release),) = validate(source, None, params, scratch, predict=predictor(None)).items()
        names, encoder = scratch / "names", scratch / "encoder"
        corpus = corpus_path(params.senses.corpus)
        save_encoder(params.encoders.transformer, params.encoders.max_tokens, encoder)
        names_of_all(release, params.names, params.seed).save(names)
        fit(release, params.senses, out, corpus=corpus, names=names, transformer=encoder, seed=params.seed, name=name)
