"""Tiny stand-ins for the encoders, in the real formats, and one model trained with them."""

import os
import string
import sys
from pathlib import Path

import invented
import numpy as np
import pytest
from commands import in_process
from hypothesis import settings

import atomsense
from atomsense.params import Params

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
os.environ.pop("MLFLOW_TRACKING_URI", None)  # tests never write to a developer's own server


@pytest.fixture(scope="session", autouse=True)
def outside_any_project(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        home = tmp_path_factory.mktemp("home")
        patch.chdir(home)
        patch.delenv("DVC_ROOT", raising=False)
        patch.setenv("XDG_CACHE_HOME", str(home / "cache"))
        patch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
        yield


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    """Laid out like SapBERT: a plain BERT with no pooling file."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("bert")
    letters = string.ascii_lowercase + string.digits
    tokens = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *invented.VOCABULARY,
        *letters,
        *(f"##{c}" for c in letters),
    ]
    BertTokenizer(vocab={token: index for index, token in enumerate(tokens)}).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(vocab_size=len(tokens), initializer_range=0.2, **shape)).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def word2vec(tmp_path_factory):
    """Laid out like BioWordVec's smaller file."""
    from gensim.models import KeyedVectors

    words = [*invented.VOCABULARY, "il-2", "sjögren"]
    vectors = KeyedVectors(48)
    vectors.add_vectors(words, np.random.default_rng(0).normal(size=(len(words), 48)).astype(np.float32))
    path = tmp_path_factory.mktemp("words") / "vectors.bin"
    vectors.save_word2vec_format(str(path), binary=True)
    return path


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return invented.corpus(tmp_path_factory.mktemp("corpus") / "abstracts.txt")


@pytest.fixture(scope="session")
def params(bert, word2vec, corpus):
    encoders = {"transformer": str(bert), "words": str(word2vec)}
    small = {"network": {"hidden": 64, "learning_rate": 0.01}, "fused": {"most_folds": 2}, "names": {"width": 32}}
    return Params(encoders=encoders, senses={"corpus": str(corpus)}, **small)


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory, params):
    folder = tmp_path_factory.mktemp("trained")
    old, new = (invented.release(folder / name, generation) for generation, name in enumerate(["old", "new"]))
    atomsense.train(new, folder / "model", previous=old, params=params)
    return folder / "model"


@pytest.fixture(scope="session")
def model(model_folder):
    return atomsense.load(model_folder)


@pytest.fixture(scope="session")
def cli():
    def run(*arguments, status=0, **options):
        done = in_process(arguments, **options)
        assert done.returncode == status, done.stderr
        return done

    return run
