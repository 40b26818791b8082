"""Tiny checkpoints in the layouts that the hub's encoders have."""

import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM, AutoTokenizer

from atomsense import InputError
from atomsense.encoders.transformer import TransformerEncoder, save_encoder

TEXTS = ["blue fever", "", "Sjögren", " ".join(["red nerve"] * 40)]
SHAPE = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}


def checkpoint(bert, folder, kind, model_class=AutoModelForMaskedLM, **settings):
    """With the head that it was pretrained with, and so with no pooler."""
    tokenizer = AutoTokenizer.from_pretrained(bert)
    tokenizer.save_pretrained(folder)
    config = AutoConfig.for_model(kind, vocab_size=len(tokenizer), initializer_range=0.2, **SHAPE, **settings)
    torch.manual_seed(0)
    model_class.from_config(config).save_pretrained(folder)
    return folder


def rewrite_weights(folder, change):
    save_file(change(load_file(folder / "model.safetensors")), folder / "model.safetensors", {"format": "pt"})


def assert_as_transformers(source, out, tokens=25, **options):
    batch = AutoTokenizer.from_pretrained(source)(
        TEXTS, padding=True, truncation=True, max_length=tokens, return_tensors="pt", return_token_type_ids=False
    )
    with torch.no_grad():
        states = AutoModel.from_pretrained(source, dtype=torch.float32)(**batch).last_hidden_state
    expected = torch.nn.functional.normalize(states[:, 0]).numpy()
    assert np.sum(TransformerEncoder(out, **options).encode(TEXTS) * expected, axis=1).min() > 0.998


@pytest.mark.parametrize("in_bulk", [False, True])
def test_a_bert_with_tensorflows_names(bert, tmp_path, in_bulk):
    """As google-bert/bert-base-uncased is."""

    def as_google(name):
        return name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta")

    source = checkpoint(bert, tmp_path / "source", "bert")
    rewrite_weights(source, lambda weights: {as_google(name): values for name, values in weights.items()})
    save_encoder(str(source), 25, tmp_path / "saved")
    assert_as_transformers(source, tmp_path / "saved", in_bulk=in_bulk)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        *((kind, {}) for kind in ("distilbert", "roberta", "mpnet", "albert", "electra")),
        ("bert", {"hidden_act": "relu"}),
        ("bert", {"is_decoder": True}),
        ("bert", {"dtype": "float16"}),
        ("bert", {"dtype": "bfloat16"}),
    ],
)
def test_other_kinds_answer_as_transformers_does_and_are_saved_alike_each_time(bert, tmp_path, kind, settings):
    source = checkpoint(bert, tmp_path / "source", kind, **settings)
    for name in ("saved", "again"):
        save_encoder(str(source), 25, tmp_path / name)
    assert_as_transformers(source, tmp_path / "saved")
    assert TransformerEncoder(tmp_path / "saved").digest == TransformerEncoder(tmp_path / "again").digest


@pytest.mark.parametrize(("kind", "tokens"), [("bert", 20), ("roberta", 18), ("mpnet", 18)])
def test_a_text_is_cut_where_the_model_ends(bert, tmp_path, kind, tokens):
    source = checkpoint(bert, tmp_path / "source", kind, max_position_embeddings=20)
    save_encoder(str(source), 600, tmp_path / "saved")
    assert_as_transformers(source, tmp_path / "saved", tokens)


def test_what_could_not_answer_is_refused_before_any_training(bert, tmp_path):
    partial = shutil.copytree(bert, tmp_path / "partial")
    rewrite_weights(partial, lambda weights: {name: values for name, values in weights.items() if ".1." not in name})
    with pytest.raises(InputError, match=r"no weights for encoder\.layer\.1"):
        save_encoder(str(partial), 25, tmp_path / "saved")
    with pytest.raises(InputError, match="decoder"):
        save_encoder(str(checkpoint(bert, tmp_path / "t5", "t5", AutoModel, d_ff=8)), 25, tmp_path / "saved")
