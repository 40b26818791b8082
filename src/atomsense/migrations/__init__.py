"""Open a stored model of any format. One of an earlier format is converted once, into the cache."""

from pathlib import Path
from typing import Any

from atomsense.runtime.kinds import MODEL_KINDS, SENSES_MODEL
from atomsense.runtime.storage import kind_of


def open_model(folder: Path, masked: bool = False) -> Any:
    """A `GroupModel` or a `SenseModel`. Only the code of that one is loaded."""
    if kind_of(folder) == MODEL_KINDS[SENSES_MODEL]:
        from atomsense.migrations.senses import open_senses

        return open_senses(folder)
    from atomsense.migrations.groups import open_groups

    return open_groups(folder, masked)
