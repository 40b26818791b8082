"""Where state that is not a DVC output lives."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def project_root() -> Path | None:
    """The user's DVC project. Queued experiments run in a copy, and `DVC_ROOT` names the original."""
    if "DVC_ROOT" in os.environ:
        return Path(os.environ["DVC_ROOT"]).resolve()
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / "dvc.yaml").is_file()), None)


def downloads() -> Path:
    """Public data, shared by all of a user's projects."""
    return user_cache_path("atomsense") / "downloads"


def cache() -> Path:
    """Work that a later run resumes or reuses. Deleting it costs only time."""
    root = project_root()
    return root / ".cache" if root else user_cache_path("atomsense")
