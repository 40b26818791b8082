"""`load`, `train` and `audit`, which Python users and the command line share."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from atomsense.errors import InputError
from atomsense.groups.methods import AUDIT_CONFIDENCE
from atomsense.runtime.kinds import GROUPS_MODEL, MODEL_KINDS, SENSES_MODEL
from atomsense.runtime.storage import assemble, kind_of, require_replaceable, scratch_beside

if TYPE_CHECKING:
    from atomsense.concepts.model import EditorModel
    from atomsense.params import Params
    from atomsense.senses.model import SenseModel

Location = str | PathLike[str]


def load(model: Location = GROUPS_MODEL) -> Any:
    """An `EditorModel` or a `SenseModel`, from a folder, an MLflow URI or a registered name.

    A name, `semantic-groups` or `word-senses`, means its champion, or its challenger before the first promotion.
    """
    folder = locate(model)
    return load_senses(folder) if kind_of(folder) == MODEL_KINDS[SENSES_MODEL] else load_groups(folder)


def load_groups(model: Location | None = None) -> "EditorModel":
    folder = locate(model or GROUPS_MODEL, GROUPS_MODEL)
    from atomsense.concepts.model import EditorModel

    return EditorModel(folder)


def load_senses(model: Location | None = None) -> "SenseModel":
    folder = locate(model or SENSES_MODEL, SENSES_MODEL)
    from atomsense.senses.model import SenseModel

    return SenseModel(folder)


def locate(model: Location, name: str = GROUPS_MODEL) -> Path:
    """The local folder of a model. A bare alias such as `@challenger` is one of the registered model `name`."""
    folder, uri = Path(model), str(model)
    if not folder.exists():
        if uri not in MODEL_KINDS and ":/" not in uri and not uri.startswith("@"):
            raise InputError(f"{folder}: no such model folder.")
        from atomsense.pipeline.tracking import registry

        uri = f"models:/{name}{uri}" if uri.startswith("@") else uri
        folder = registry.fetch(registry.default_uri(uri) if uri in MODEL_KINDS else uri)
    return folder / "artifacts/model" if (folder / "MLmodel").exists() else folder


def train(
    release: Location,
    out: Location,
    previous: Location | None = None,
    params: "Params | Location | None" = None,
    task: str = "groups",
    corpus: Location | None = None,
) -> Any:
    """Train a model outside DVC, without tuning, and save it as the folder `out`.

    For the task `groups`, `previous` is the release before, and the atoms that are new since then calibrate the
    model. For `senses`, `corpus` is unlabelled text. `params` is a file like params.yaml; its `releases` are not used.
    """
    from atomsense.encoders.transformer import save_encoder
    from atomsense.params import Params, read_params

    if task not in ("groups", "senses") or (corpus if task == "groups" else previous):
        raise InputError(
            "The task is either groups, which can take a previous release, or senses, which can take a corpus."
        )
    if corpus and not Path(corpus).exists():
        raise InputError(f"{corpus}: no such file or folder.")
    out, kind = Path(out).resolve(), MODEL_KINDS[GROUPS_MODEL if task == "groups" else SENSES_MODEL]
    params = params if isinstance(params, Params) else read_params(Path(params) if params else None)
    require_replaceable(out, kind)
    with scratch_beside(out, "training") as scratch:
        releases = validate(Path(release), Path(previous) if previous else None, params, scratch)
        save_encoder(params.encoders.transformer, params.encoders.max_tokens, scratch / "models/encoder")
        if task == "groups":
            assemble(kind, *_train_groups(releases, params, scratch), out)
        else:
            assemble(kind, *_train_senses(releases, str(corpus or params.senses.corpus), params, scratch), out)
    return load(out)


def audit(release: Location, min_confidence: float = AUDIT_CONFIDENCE) -> Any:
    """The concepts of a release whose group is probably wrong, surest first, as a pandas frame."""
    from atomsense.concepts.model import EditorModel

    return EditorModel.audit(release, min_confidence)


def _train_groups(releases: dict[str, Path], params: "Params", scratch: Path) -> tuple[dict[str, Path], dict[str, Any]]:
    from atomsense.concepts.training import fit_scorer
    from atomsense.groups.study import Study

    study = Study(scratch, releases, params.sampling, params.cluster.address)
    study.prepare_words(params.encoders.words)
    for name in releases:
        study.embed(name)
        study.fit_waterfall(name, params.waterfall)
        study.fit_network(name, params.network)
        study.calibrate(name, params.calibration)
        study.fuse(name)
    fit_scorer(study, study.newest)
    return study.parts(study.newest), study.facts(study.newest)


def _train_senses(
    releases: dict[str, Path], corpus: str, params: "Params", scratch: Path
) -> tuple[dict[str, Path], dict[str, Any]]:
    from atomsense.opendata.abstracts import corpus_path
    from atomsense.release.tables import Release
    from atomsense.senses.study import SenseStudy

    ((name, folder),) = releases.items()
    study = SenseStudy(scratch)
    study.build_index(Release(folder), params.senses.preferred_source)
    study.learn(corpus_path(corpus), params.senses.pagerank, params.seed)
    return study.parts, study.facts(name, corpus)


def validate(
    release: Path, previous: Path | None, params: "Params", scratch: Path, data_docs: Path | None = None
) -> dict[str, Path]:
    """Check a release and its predecessor, ingested into `scratch` if need be. Returns their folders by name."""
    from atomsense.pipeline.checks.running import enforce, run_suites
    from atomsense.pipeline.checks.suites import release_suites
    from atomsense.release.ingest import ingest
    from atomsense.release.tables import KIND, Release

    folders: dict[str, Path] = {}
    earlier = None
    for source in filter(None, (previous, release)):
        name = source.resolve().stem
        name += "-next" * (name in folders)
        if kind_of(source) == KIND:
            current = Release(source)
        else:
            current = ingest(source, scratch / "releases" / name, params.filters, params.seed)
        enforce(run_suites(release_suites(current, earlier, params.quality), data_docs), source)
        folders[name], earlier = current.folder, current
    return folders
