import numpy as np
import pytest

from atomsense.encoders import index
from atomsense.encoders.index import VectorIndex


@pytest.mark.parametrize(("exact", "in_bytes", "blur"), [(5000, 5000, 0.001), (100, 5000, 0.01), (100, 100, 0.07)])
def test_every_layout_finds_the_nearest_and_skips_hidden_rows(tmp_path, monkeypatch, exact, in_bytes, blur):
    monkeypatch.setattr(index, "EXACT_UP_TO", exact)
    monkeypatch.setattr(index, "BYTES_UP_TO", in_bytes)
    rng = np.random.default_rng(0)
    vectors = np.repeat(rng.normal(size=(1500, 32)), 2, 0) + rng.normal(0, 0.1, (3000, 32))  # rows come in twins
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    VectorIndex.build(vectors.__getitem__, len(vectors)).save(tmp_path / "index")
    opened, even = VectorIndex.open(tmp_path / "index"), np.arange(3000) % 2 == 0

    cosines, rows = opened.nearest(vectors[even], 3, hidden=even)
    assert not even[rows].any()
    assert (rows[:, 0] == np.flatnonzero(~even)).mean() > 0.97
    assert np.abs(cosines[:, 0] - (vectors[even] * vectors[rows[:, 0]]).sum(1)).mean() < blur
    assert (opened.nearest(vectors[:100], 1)[1][:, 0] // 2 == np.arange(100) // 2).all()
