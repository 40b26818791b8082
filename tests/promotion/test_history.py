import pytest

from atomsense.pipeline.tracking.history import History

NOON, LATER = "2026-01-01T12:00:00+00:00", "2026-01-02T12:00:00+00:00"


def crowned(*earlier, **tags):
    return {"earlier_champions": str(list(earlier)), "verdict": "passed", "verdict_time": NOON} | tags


@pytest.mark.parametrize(
    ("versions", "champions", "latest"),
    [
        ({1: {}}, [], None),
        ({1: {"verdict": "refused", "verdict_compared": "There is no champion to compare with."}}, [], None),
        ({1: crowned(), 3: crowned(1)}, [1, 3], 3),
        ({1: crowned(), 2: crowned(1, rolled_back=LATER)}, [1], 1),
        ({1: crowned(), 2: crowned(1, rolled_back=NOON, verdict_time=LATER)}, [1, 2], 2),
        ({2: crowned(1, rolled_back=LATER)}, [1], None),
        ({2: {"verdict_compared": "It was compared with the champion, version 1 (r0)."}}, [1], None),
    ],
)
def test_a_history_of_0_3_is_pieced_together_when_the_champion_is_gone(versions, champions, latest):
    history = History.of(None, {}, versions)
    assert (history.champions, history.latest) == (champions, latest)


def test_the_alias_counts_wherever_it_was_moved():
    versions = {1: crowned(), 2: crowned(1), 3: {}}
    assert History.of("3", {"champions": "[1, 2]"}, versions).champions == [1, 2, 3]
    assert History.of("1", {"champions": "[1, 2]"}, versions).champions == [1]
