"""The rankers of `suggest`, of formats 2 and 3."""

from pathlib import Path

import numpy as np

from atomsense.concepts.candidates import FEATURES
from atomsense.concepts.model import KIND
from atomsense.encoders.names import NameEncoder
from atomsense.learning.ranker import Ranker
from atomsense.migrations.parts import converted, with_features
from atomsense.runtime.storage import read_manifest, stored

# Format 2's ranker weighed evidence that no longer exists, and is confidently wrong on today's. In its place, these
# log odds trust a source's synonyms and a name's very words, and leave the rest to a review.
CAUTIOUS = {"source_concept_best": 10, "words_best": 3, "letters_best": 3, "typo": 2, "cosine": 2.5, "rival": -4}
CAUTIOUS_BIAS = -4
_POOLED_3 = (
    *("source_concept", "letters", "words", "preferred_name", "cosine"),
    *("nearly_covered", "its_nearly_covered", "numbers", "ratio"),
)
FORMAT_3 = (  # its features, under today's names
    *("source_concept", "letters", "words", "typo", "part", "cosine"),
    *(side + name for side in ("", "its_") for name in ("covered", "nearly_covered", "weakest", "labels")),
    *("numbers", "initials", "ratio", "prefix", "swapped", "whole_words", "whole_cosine", "whole_covered"),
    *("preferred_name", "repeated", "known", "votes", "phrases_cosine"),
    *(f"{name}_{how}" for how in ("best", "mean") for name in _POOLED_3),
    *("size", "same_source", "rival", "its_sharing", "CHEM", "GENE", "LIVB", "DISO", "group_share"),
    *("has_source_concept", "known_source", "sharing", "synonyms", "phrases", "length", "word_count", "vocabulary"),
)
LACKS = "This model of format 2 suggests concepts by their names' spelling alone. Train it again."
SAME_WORDING = 0.9  # format 2 never measured how often such a name means that concept
RANDOM_TABLE = 1 << 16, 128


def from_format_2(out: Path) -> None:
    """It had no name encoder. A random one gives the cosines of the names' n-grams."""
    NameEncoder.of(np.random.default_rng(0).integers(-127, 128, RANDOM_TABLE, np.int8)).save(out / "names")
    ranker = Ranker.linear([CAUTIOUS.get(name, 0) for name in FEATURES], CAUTIOUS_BIAS)
    with stored(out / "scorer", KIND, homonymous=[], same_wording=SAME_WORDING, lacks=LACKS) as (folder, _):
        for name in ("same", "closest"):
            ranker.save(folder / f"{name}.safetensors")


def from_format_3(old: Path, out: Path) -> None:
    same_wording = read_manifest(old / "scorer", KIND)["respelt"]
    with converted(old / "scorer", out / "scorer", same_wording=same_wording) as folder:
        for file in (old / "scorer").glob("*.safetensors"):
            with_features(Ranker.open(file), FORMAT_3, FEATURES).save(folder / file.name)
