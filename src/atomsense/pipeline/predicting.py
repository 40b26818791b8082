"""Types from a group model, for the concepts of an own vocabulary that came without."""

import polars as pl

from atomsense.errors import InputError
from atomsense.pipeline.loading import locate
from atomsense.release.adding import Predict
from atomsense.runtime.kinds import GROUPS_MODEL
from atomsense.runtime.progress import notice


def predictor(model: str | None) -> Predict:
    """The model is opened only if a concept needs it. The default one need not exist, but one that is named must."""

    def predict(terms: pl.DataFrame) -> pl.DataFrame | None:
        from atomsense.migrations.groups import open_groups

        try:
            folder = locate(model or GROUPS_MODEL)
        except InputError as error:
            if model:
                raise
            notice(str(error))
            return None
        opened = open_groups(folder)
        notice(f"Predicting the types of {len(terms):,} names")
        return pl.DataFrame(opened.predict(terms))

    return predict
