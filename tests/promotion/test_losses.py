from types import SimpleNamespace

import polars as pl
import pytest

from atomsense.pipeline.promotion.inventory import ALL, Earlier, inventory, losses, sizes
from atomsense.pipeline.promotion.losses import losses_gate
from atomsense.pipeline.promotion.settings import Gates

WHOLE = {"MSH": 9000, "GO": 950, "TINY": 50}


def held(atoms):
    rows = [(source, f"name {number}") for source, count in atoms.items() for number in range(count)]
    return inventory(pl.DataFrame(rows, ["source", "name"], orient="row"))


def gate(*line, **accepted):
    """On the last of some releases, r0, r1 and so on, with no champion."""
    *before, now = map(held, line)
    earlier = [Earlier(f"r{number}", sizes(one), losses(one, now)) for number, one in enumerate(before)]
    candidate = SimpleNamespace(release=f"r{len(before)}", earlier=earlier, facts={"sizes": sizes(now)})
    return losses_gate(candidate, None, Gates(accepted_losses=accepted), "lost atoms")


@pytest.mark.parametrize(
    ("change", "refused"),
    [
        ({"TINY": 0}, False),
        ({"GO": 700}, False),
        ({"GO": 475}, True),
        ({"GO": 0, "NEW": 5000}, True),
        ({"MSH": 6500}, True),
    ],
)
def test_only_a_large_loss_is_refused(change, refused):
    assert gate(WHOLE, WHOLE | change).refuses == refused


def test_an_acceptance_covers_one_loss_of_one_release():
    shrunk = WHOLE | {"GO": 400}
    assert 'accepted_losses: {"r1": {"GO": 400}}' in gate(WHOLE, shrunk).advice
    assert not gate(WHOLE, shrunk, r1={"GO": 400}).refuses
    assert gate(WHOLE, shrunk, r0={"GO": 400}).refuses
    assert gate(WHOLE, WHOLE | {"GO": 399}, r1={"GO": 400}).refuses
    assert ALL in gate(WHOLE, shrunk | {"MSH": 6500}, r1={"GO": 400}).advice
    assert gate(WHOLE, shrunk, WHOLE | {"GO": 100}, r1={"GO": 400}).refuses


def test_a_later_release_neither_hides_a_loss_nor_needs_it_accepted_again():
    shrunk = WHOLE | {"GO": 400}
    assert gate(WHOLE, shrunk, shrunk).refuses
    assert gate(WHOLE, shrunk, shrunk, r1={"GO": 900}).refuses
    assert not gate(WHOLE, shrunk, shrunk, r1={"GO": 400}).refuses
    assert not gate(WHOLE, shrunk, WHOLE).refuses
