import numpy as np
import pytest

from atomsense.encoders import index
from atomsense.encoders.index import VectorIndex


@pytest.mark.parametrize(("exact", "exact_centres"), [(5000, 500), (100, 500), (100, 20)])
def test_every_layout_finds_the_nearest_and_skips_hidden_rows(tmp_path, monkeypatch, exact, exact_centres):
    monkeypatch.setattr(index, "EXACT_UP_TO", exact)
    monkeypatch.setattr(index, "CENTRES_EXACT_UP_TO", exact_centres)
    rng = np.random.default_rng(0)
    vectors = np.repeat(rng.normal(size=(1500, 32)), 2, 0) + rng.normal(0, 0.1, (3000, 32))  # rows come in twins
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    VectorIndex.build(vectors.__getitem__, len(vectors)).save(tmp_path / "index")
    opened, even = VectorIndex.open(tmp_path / "index"), np.arange(3000) % 2 == 0

    cosines, rows = opened.nearest(vectors[even], 3, hidden=even)
    assert not even[rows].any()
    assert (rows[:, 0] == np.flatnonzero(~even)).mean() > 0.97
    assert np.abs(cosines - np.einsum("qw,qnw->qn", vectors[even], vectors[rows])).max() < 0.01
    assert (np.diff(cosines) <= 0).all()
    assert (opened.nearest(vectors[:100], 1)[1][:, 0] == np.arange(100)).all()
    alone = opened.nearest(vectors[14:15], 3, hidden=even)
    assert (alone[0] == cosines[7]).all() and (alone[1] == rows[7]).all()


@pytest.mark.parametrize("size", [0, 2])
def test_missing_neighbours_are_marked(size):
    cosines, rows = VectorIndex.build(np.eye(4).__getitem__, size).nearest(np.eye(4)[:1], 3)
    assert rows.tolist() == [[*range(size), *[-1] * (3 - size)]]
    assert cosines[0].tolist() == pytest.approx([min(size, 1), 0, 0])


def test_a_large_index_of_equal_vectors_answers(monkeypatch):
    monkeypatch.setattr(index, "EXACT_UP_TO", 10)
    for vectors in np.zeros((200, 4)), np.full((200, 4), 0.5):
        assert (VectorIndex.build(vectors.__getitem__, 200).nearest(np.eye(4), 5)[1] >= 0).all()
