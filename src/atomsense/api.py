"""`load` and `train`, which Python users and the command line share."""

import tempfile
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from atomsense.errors import InputError
from atomsense.groups import model as group_model
from atomsense.groups.model import GroupModel
from atomsense.storage import kind_of, require_replaceable

if TYPE_CHECKING:
    from atomsense.params import Params

Location = str | PathLike[str]


def load(model: Location | None = None) -> GroupModel:
    """A model from a folder or an MLflow URI. The default is the project's champion, or else its challenger."""
    return GroupModel(locate(model))


def locate(model: Location | None) -> Path:
    if model is None or (":/" in str(model) and not Path(model).exists()):
        from atomsense.tracking import registry

        model = registry.fetch(str(model or registry.default_uri(registry.GROUPS_MODEL)))
    folder = Path(model)
    if not folder.exists():
        raise InputError(f"{folder}: no such model folder.")
    return folder / "artifacts/model" if (folder / "MLmodel").exists() else folder


def train(
    release: Location, out: Location, previous: Location | None = None, params: "Params | Location | None" = None
) -> GroupModel:
    """Train a semantic-group model outside DVC, without tuning, and save it as the folder `out`.

    `previous` is the release before, whose successor's new atoms then calibrate the model. `params` is a file
    like params.yaml, whose `releases` are not used.
    """
    from atomsense.embeddings.transformer import save_encoder
    from atomsense.groups.study import Study
    from atomsense.params import Params, read_params

    out = Path(out).resolve()
    params = params if isinstance(params, Params) else read_params(Path(params) if params else None)
    require_replaceable(out, group_model.KIND)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=out.parent) as scratch:
        releases = validate(Path(release), Path(previous) if previous else None, params, Path(scratch))
        study = Study(Path(scratch), releases, params.sampling)
        save_encoder(params.encoders.transformer, params.encoders.max_tokens, study.encoders / "encoder")
        study.prepare_words(params.encoders.words)
        for name in releases:
            study.embed(name)
            study.fit_waterfall(name, params.waterfall)
            study.fit_network(name, params.network)
            study.calibrate(name, params.calibration)
        group_model.assemble(study.parts(study.newest), study.facts(study.newest), out)
    return GroupModel(out)


def validate(
    release: Path, previous: Path | None, params: "Params", scratch: Path, data_docs: Path | None = None
) -> dict[str, Path]:
    """Check a release and its predecessor, ingested into `scratch` if need be. Returns their folders by name."""
    from atomsense.quality.checks import enforce, run_suites
    from atomsense.quality.suites import release_suites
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
