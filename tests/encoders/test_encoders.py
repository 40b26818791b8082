import gzip
import json
import shutil

import invented
import numpy as np
import polars as pl
import pytest
import torch
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model
from transformers import AutoModel, AutoTokenizer

from atomsense import InputError
from atomsense.encoders.transformer import TransformerEncoder, save_encoder
from atomsense.encoders.word_files import convert_words
from atomsense.encoders.word_training import train_words
from atomsense.encoders.words import WordEncoder

TEXTS = ["blue fever", "acid", "rare giant moth n12", "pale bone", "Sjögren", " ".join(["red nerve"] * 40)]


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


@pytest.mark.parametrize("in_bulk", [False, True])
@pytest.mark.parametrize("pooling", ["cls", "mean"])
def test_the_transformer_matches_the_padded_fp32_loop(tmp_path, bert, pooling, in_bulk):
    folder = shutil.copytree(bert, tmp_path / "model")
    if pooling == "mean":
        (folder / "1_Pooling").mkdir()
        (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_mean_tokens": True}))
    batch = AutoTokenizer.from_pretrained(bert)(
        TEXTS, padding=True, truncation=True, max_length=25, return_tensors="pt"
    )
    with torch.no_grad():
        states = AutoModel.from_pretrained(bert)(**batch).last_hidden_state
    expected = states[:, 0] if pooling == "cls" else (states * batch["attention_mask"][..., None]).sum(1)

    save_encoder(str(folder), 25, tmp_path / "saved")
    shutil.rmtree(folder)
    vectors = TransformerEncoder(tmp_path / "saved", in_bulk=in_bulk).encode(TEXTS)
    assert (vectors * unit(expected.numpy())).sum(1).min() > (0.998 if in_bulk else 0.9995)


def test_a_missing_encoder_is_an_error_and_not_a_substitute(tmp_path):
    with pytest.raises(InputError, match="cannot be loaded"):
        save_encoder(str(tmp_path / "absent"), 25, tmp_path / "saved")


def test_word2vec_files_match_gensim(tmp_path, word2vec):
    reference = KeyedVectors.load_word2vec_format(str(word2vec), binary=True)
    convert_words(word2vec, tmp_path / "words")
    found = WordEncoder(tmp_path / "words").encode(["Blue, FEVER zzz", "Sjögren", "zzz", "--"])
    expected = [unit(reference["blue"] + reference["fever"]), unit(reference["sjögren"]), *np.zeros((2, 48))]
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.fixture(scope="module")
def fasttext(tmp_path_factory):
    model = FastText([[*invented.VOCABULARY, "il-2", "sjögren"]] * 5, vector_size=20, bucket=500, min_count=1)
    path = tmp_path_factory.mktemp("fasttext") / "model.bin"
    save_facebook_model(model, str(path))
    return model, path


def test_fasttext_files_match_gensim_also_on_unknown_words(tmp_path, fasttext):
    model, path = fasttext
    convert_words(path, tmp_path / "words")
    words = ["fever", "sjögren", "feverish", "yeast"]
    np.testing.assert_allclose(WordEncoder(tmp_path / "words").encode(words), unit(model.wv[words]), atol=2e-3)


def test_the_wrong_kind_of_file_is_named(tmp_path, word2vec, fasttext):
    text = b"2 3\nfever 0.123456 -0.654321 0.5\nacid 0.1 0.2 0.3\n"
    cases = [(text, "neither"), (gzip.compress(text), "neither"), (b"", "neither"), (b"<html>", "neither")]
    cases += [(word2vec.read_bytes()[:-60], "cut short"), (fasttext[1].read_bytes()[:9000], "cut short")]
    for data, message in cases:
        (tmp_path / "bad.bin").write_bytes(data)
        with pytest.raises(InputError, match=f"bad.bin: .*{message}"):
            convert_words(tmp_path / "bad.bin", tmp_path / "words")
    assert not (tmp_path / "words").exists()


def test_trained_vectors_follow_the_seed_and_cover_unknown_words(tmp_path):
    texts = pl.Series([f"{a} {n}" for a in invented.ADJECTIVES for n in invented.VOCABULARY])
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        train_words(texts, seed, tmp_path / name, "test")
    first, again, other = (WordEncoder(tmp_path / name) for name in "abc")
    assert first.digest == again.digest != other.digest
    known, variant, unrelated = first.encode(["syndrome", "syndromes", "bacillus"]).astype(float)
    assert known @ variant > known @ unrelated + 0.3


def test_the_buckets_grow_with_the_root_of_a_large_corpus(tmp_path, monkeypatch):
    monkeypatch.setattr("atomsense.encoders.word_training.BUCKETS", 1000)
    monkeypatch.setattr("atomsense.encoders.word_training.LARGE_CORPUS", 10)
    train_words(pl.Series(["red fern"] * 90), 0, tmp_path / "words", "test")
    words = WordEncoder(tmp_path / "words")
    assert words.manifest["buckets"] == 3000
    assert np.linalg.norm(words.encode(["ferns"]).astype(float)) == pytest.approx(1, abs=0.01)
