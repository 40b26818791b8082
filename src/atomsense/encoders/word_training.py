"""Train fastText vectors with gensim."""

import tempfile
import zlib
from pathlib import Path

import numpy as np
import polars as pl
from gensim.models import FastText
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.word2vec import LineSentence

from atomsense.encoders.words import split_words, writing_words
from atomsense.runtime.progress import progress

WIDTH = 200
NGRAMS = (3, 6)
BUCKETS = 100_000  # 40 MB as stored; gensim's default would take 800 MB in every model
LARGE_CORPUS = 1_500_000  # texts; beyond, the buckets grow with its square root, as its words do
EPOCHS = 3


def train_words(texts: pl.Series, seed: int, out: Path, name: str) -> None:
    buckets = int(BUCKETS * max(1, len(texts) / LARGE_CORPUS) ** 0.5)
    model = FastText(
        vector_size=WIDTH,
        min_n=NGRAMS[0],
        max_n=NGRAMS[1],
        bucket=buckets,
        min_count=2,
        alpha=0.05,
        seed=seed,
        workers=1,  # more would make the result differ from run to run
        hashfxn=lambda word: zlib.crc32(word.encode()),
    )
    with tempfile.TemporaryDirectory() as scratch, progress("Training word vectors", EPOCHS) as advance:

        class Report(CallbackAny2Vec):  # type: ignore[misc]
            def on_epoch_end(self, _: FastText) -> None:
                advance(1)

        corpus = Path(scratch, "corpus.txt")
        split_words(texts).list.join(" ").to_frame().write_csv(corpus, include_header=False, quote_style="never")
        sentences = LineSentence(corpus)
        model.build_vocab(sentences)
        model.train(sentences, total_examples=model.corpus_count, epochs=EPOCHS, callbacks=[Report()])
    with writing_words(out, pl.Series(model.wv.index_to_key), WIDTH, buckets, NGRAMS, name=name) as matrix:
        matrix[:] = np.vstack([model.wv.vectors_vocab, model.wv.vectors_ngrams])
