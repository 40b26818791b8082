"""Find the local folder of a model. Importing MLflow takes seconds, so the usual path does without it."""

import json
import os
import re
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from atomsense.errors import InputError, NoModel
from atomsense.pipeline.tracking import places
from atomsense.pipeline.tracking.history import History
from atomsense.pipeline.tracking.places import CHALLENGER, CHAMPION, Listing
from atomsense.runtime.kinds import GROUPS_MODEL, MODEL_KINDS
from atomsense.runtime.progress import notice

REGISTERED = re.compile(rf"models:/({'|'.join(MODEL_KINDS)})[@/](\w+)")
# With any of these, only MLflow's own client knows whom to ask, and how.
CLIENT_SETTINGS = re.compile(r"MLFLOW_(TRACKING_(?!URI)|REGISTRY_URI|WORKSPACE)")


def locate(model: str | PathLike[str], name: str = GROUPS_MODEL) -> Path:
    """`model` is a folder, an MLflow URI, a registered name, or an alias such as `@challenger` of the model `name`."""
    folder = Path(model) if Path(model).exists() else _resolve(str(model), name)
    return folder / "artifacts/model" if (folder / "MLmodel").exists() else folder


def _resolve(uri: str, name: str) -> Path:
    if uri.startswith("@"):
        uri = f"models:/{name}{uri}"
    if uri in MODEL_KINDS:
        return _default(uri)
    if ":/" not in uri:
        raise InputError(f"{uri}: no such model folder.")
    if named := REGISTERED.fullmatch(uri):
        return _folder(named[1], named[2], _listing(named[1]), uri)
    return _fetch(uri)


def _default(name: str) -> Path:
    """The challenger answers only before the first promotion. Later, it may be what the gates have refused."""
    listing = _listing(name)
    if CHAMPION in listing.aliases or listing.history.champions:
        return _folder(name, CHAMPION, listing, f"models:/{name}@{CHAMPION}")
    if CHALLENGER in listing.aliases:
        notice(f"{name} has no @{CHAMPION} yet, so @{CHALLENGER} (version {listing.aliases[CHALLENGER]}) answers.")
        return _folder(name, CHALLENGER, listing, f"models:/{name}@{CHALLENGER}")
    if listing.folders:
        raise InputError(
            f"No version of {name} is @{CHAMPION} or @{CHALLENGER}. `atomsense models` lists its versions: promote one "
            f"with `atomsense promote {name} --version N`, name one with --model, or run `dvc repro`."
        )
    raise NoModel(f"No {name} model is registered yet. Run `dvc repro`, or name a model with --model.")


def _folder(name: str, wanted: str, listing: Listing, uri: str) -> Path:
    if wanted == CHAMPION and CHAMPION not in listing.aliases and listing.history.champions:
        raise InputError(listing.history.why_no_champion(name))
    number = listing.aliases.get(wanted, wanted)
    if number in listing.folders and Path(listing.folders[number]).is_dir():
        return Path(listing.folders[number])
    return _fetch(f"models:/{name}/{number}" if number.isdecimal() else uri)


def _listing(name: str) -> Listing:
    if listing := places.recall(name) or _ask_server(name):
        return listing
    from atomsense.pipeline.tracking import registry

    return registry.listing(name)


def _ask_server(name: str) -> Listing | None:
    """A server is asked every time, through its REST interface. If that fails, MLflow's client will say why."""
    server = os.environ.get(places.VARIABLE, "").rstrip("/")
    if not server.startswith(("http://", "https://")) or any(map(CLIENT_SETTINGS.match, os.environ)):
        return None
    from http.client import HTTPException
    from urllib.request import urlopen

    def get(route: str, **query: str) -> Any:
        with urlopen(f"{server}/api/2.0/mlflow/{route}?{urlencode(query)}", timeout=5) as reply:
            return json.load(reply)

    try:
        model = get("registered-models/get", name=name)["registered_model"]
        aliases = {entry["alias"]: entry["version"] for entry in model["aliases"]}
        versions = get("model-versions/search", filter=f"name = '{name}'")["model_versions"]
        tags = {int(version["version"]): _tags(version) for version in versions}
        copies = {str(number): str(places.private_copy(own["content"])) for number, own in tags.items()}
    except (OSError, HTTPException, ValueError, KeyError):
        return None
    return Listing(aliases, copies, History.of(aliases.get(CHAMPION), _tags(model), tags))


def _tags(entity: dict[str, Any]) -> dict[str, str]:
    return {tag["key"]: tag["value"] for tag in entity.get("tags", [])}


def _fetch(uri: str) -> Path:
    from atomsense.pipeline.tracking import artifacts

    return artifacts.fetch(uri)
