"""The encoder's similarity between a passage and a sense's names, definition and neighbours."""

import numpy as np
from numpy.typing import NDArray

from atomsense.encoders.transformer import TransformerEncoder
from atomsense.runtime.lookup import Indices
from atomsense.senses.index import Index
from atomsense.senses.questions import Questions

MAX_TOKENS = 96
REACH = 150  # characters on each side
SYNONYMS = 2
PARENTS = 3


def passages(questions: Questions, reach: int = REACH) -> list[str]:
    texts = questions.tagged.texts
    spans = questions.places.tolist()
    return [texts[text][max(0, start - reach) : max(end + reach, 2 * reach)] for text, start, end in spans]


def descriptions(index: Index, senses: Indices) -> list[str]:
    above, names = index.graph.matrix("above")[senses], index.concepts["name"]
    parents = np.split(names.gather(above.indices).to_numpy(), above.indptr[1:-1])
    rows = zip(index.lexicon.synonyms(senses, 1 + SYNONYMS), parents, index.definitions.gather(senses), strict=False)
    return ["; ".join(filter(None, [*own, *broader[:PARENTS], definition])) for own, broader, definition in rows]


def similarity(encoder: TransformerEncoder, index: Index, questions: Questions) -> NDArray[np.float64]:
    question, sense = questions.options
    distinct, which = np.unique(sense, return_inverse=True)
    contexts, senses = (encoder.encode(texts) for texts in (passages(questions), descriptions(index, distinct)))
    return np.asarray((contexts[question].astype(float) * senses[which]).sum(1))
