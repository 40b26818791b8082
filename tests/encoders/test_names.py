import numpy as np
import polars as pl
import pytest

from atomsense.encoders.names import NameEncoder
from atomsense.encoders.names_fit import contrast, fit_names
from atomsense.encoders.names_settings import NameSettings
from atomsense.errors import InputError

ORGANS = {"kidney": "renal", "liver": "hepatic", "heart": "cardiac", "lung": "pulmonary", "skin": "cutaneous"}
ILLS = [f"{start}{end}" for start in ("ba", "ko", "mi", "zu", "fe", "wa") for end in ("lgor", "nthit", "spum", "drex")]
ATOMS = pl.DataFrame(
    [
        (f"{organ} {ill}", f"{word} {ill}", "DISO")
        for organ in ORGANS
        for word in (organ, ORGANS[organ])
        for ill in ILLS
    ],
    ["concept", "name", "group"],
    orient="row",
)


@pytest.fixture(scope="module")
def encoder():
    return fit_names(ATOMS, NameSettings(), seed=0)


def test_synonyms_carry_over_to_names_that_it_never_saw(encoder):
    plain, learned = (encoder.encode([f"{word} failure" for word in words]) for words in (ORGANS, ORGANS.values()))
    assert (plain @ learned.T).argmax(1).tolist() == list(range(len(ORGANS)))
    assert np.linalg.norm(plain, axis=1) == pytest.approx(1, abs=1e-5)


def test_a_vector_depends_on_neither_typing_nor_batch_nor_storage(encoder, tmp_path):
    encoder.save(tmp_path / "names")
    opened = NameEncoder.open(tmp_path / "names")
    vectors = opened.encode(["KIDNEY  Failure type II.", "", "kid\u200bney failures® type 2", "?"])
    assert (vectors[[0, 2]] == encoder.encode(["kidney failure type 2"])).all()
    assert not vectors[[1, 3]].any()
    assert (opened.digest, opened.width) == (encoder.digest, vectors.shape[1])


def test_training_depends_on_the_seed_and_not_on_the_order_of_rows(encoder):
    assert fit_names(ATOMS.reverse(), NameSettings(), seed=0).digest == encoder.digest
    assert fit_names(ATOMS, NameSettings(), seed=1).digest != encoder.digest


def test_a_release_without_synonyms_gives_an_encoder_of_spelling():
    vectors = fit_names(ATOMS.unique("concept"), NameSettings(), 0).encode(["metformin", "metformine", "aspirin"])
    assert vectors[0] @ vectors[1] > 0.4 > vectors[0] @ vectors[2]


def test_a_truncated_table_is_named(encoder, tmp_path):
    encoder.save(tmp_path / "names")
    (tmp_path / "names/table.npy").write_bytes(b"short")
    with pytest.raises(InputError, match=r"table\.npy"):
        NameEncoder.open(tmp_path / "names")


def test_the_slope_of_the_loss_is_its_finite_difference():
    def unit(vectors):
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    rng = np.random.default_rng(0)
    vectors, nudge, concepts = unit(rng.normal(size=(8, 5))), rng.normal(size=(8, 5)) * 1e-6, np.array([0, 1, 1, 2])
    loss, slopes = contrast(vectors, concepts, 0.3)
    change = contrast(unit(vectors + nudge), concepts, 0.3)[0] - loss
    assert change * len(concepts) == pytest.approx((slopes * nudge).sum(), rel=1e-3)


def test_the_table_grows_with_the_root_of_a_large_release(monkeypatch):
    monkeypatch.setattr("atomsense.encoders.names_fit.LARGE_RELEASE", len(ATOMS) * 2 // 4)
    twice = pl.concat([ATOMS, ATOMS.with_columns(pl.col("concept", "name") + " 2")])
    assert len(fit_names(twice, NameSettings(most_rows=2100, width=8), seed=0).table) == 4200
