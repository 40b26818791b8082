from contextlib import contextmanager, nullcontext

import pytest
from optuna.distributions import FloatDistribution
from searches import SMALL, quadrants

from atomsense.learning.tuning import Search, tune


def test_a_killed_study_resumes_to_the_result_of_an_unbroken_one(tmp_path):
    def run(name, seen, kill_at=None):
        @contextmanager
        def observe(number, values):
            if number == kill_at:
                raise KeyboardInterrupt
            seen.append(values)
            yield lambda figures, epoch: None

        return tune(quadrants(), 7, 0, tmp_path / name, observe)

    unbroken, broken = [], []
    expected = run("a.log", unbroken)
    with pytest.raises(KeyboardInterrupt):
        run("b.log", broken, kill_at=3)
    assert run("b.log", broken) == expected == run("b.log", broken)
    assert broken == unbroken
    assert len({trial["learning_rate"] for trial in unbroken}) == 7
    assert unbroken[0]["learning_rate"] == SMALL.learning_rate
    assert expected.pruned > 0
    assert expected.score > 0.8


def test_the_least_loss_wins_and_the_start_is_moved_into_the_space(tmp_path):
    tried = []

    def objective(values):
        tried.append(values["x"])
        yield {"log_loss": abs(values["x"] - 0.3)}

    search = Search({"x": FloatDistribution(0, 1)}, {"x": 5}, lambda: objective)
    best = tune(search, 6, 0, tmp_path / "a.log", lambda *_: nullcontext(lambda *_: None))
    assert tried[0] == 1
    assert best.values["x"] == tried[best.best] == min(tried, key=lambda x: abs(x - 0.3))
