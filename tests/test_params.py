from pathlib import Path

import pytest

from atomsense import InputError
from atomsense.params import Params, read_params


def test_the_defaults_are_those_of_the_projects_file():
    shipped = read_params(Path(__file__).parents[1] / "params.yaml")
    assert shipped.model_copy(update={"releases": {}, "slices": {}}) == Params()


def test_releases_are_ordered_by_their_predecessors(tmp_path):
    (tmp_path / "p.yaml").write_text("releases: {2021: {source: x, previous: b}, b: {source: y, previous: none}}")
    assert read_params(tmp_path / "p.yaml").timeline == ["b", "2021"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sampel: 1", "sampel: no such setting"),
        ("waterfall: {min_support: {trigrams: 2}}", "waterfall.min_support.trigrams: no such setting"),
        ("sample: 0", "sample: Input should be greater than 0"),
        ("waterfall: {order: [1, 1]}", "waterfall: order must list"),
        ("network: {dropout: 2}", "network: dropout"),
        ("releases: {a: {source: x, previous: b}, b: {source: y, previous: a}}", "releases must form one line"),
        ("releases: {a: {source: x, previous: none}, b: {source: y, previous: none}}", "releases must form one line"),
        ("sample: [", "is not valid YAML"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(InputError, match=f"p.yaml: {message}"):
        read_params(tmp_path / "p.yaml")
