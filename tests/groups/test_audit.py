import io

import invented
import openpyxl
import polars as pl
import pytest

import atomsense
from atomsense.groups.audit import audited_atoms, proposals_for
from atomsense.groups.label_noise import label_noise_test, plant
from atomsense.release.ingest import Filters, ingest

WRONG = ["K7", "K100", "K201"]


@pytest.fixture(scope="module")
def spoilt(tmp_path_factory):
    """Three concepts are made devices. One has a hundred synonyms that would vouch for it, and a fourth is both."""
    folder = invented.release(tmp_path_factory.mktemp("audit") / "rrf", 20)
    types = dict(row.split("|")[:2] for row in (folder / "MRSTY.RRF").read_text().splitlines())
    rows = [invented.sty(concept, "T074" if concept in WRONG else tui) for concept, tui in types.items()]
    invented.write(folder, MRSTY=[*rows, *(invented.sty(f"K{number}", "T081") for number in (8, 9, 10))])
    noun = invented.NOUNS[next(group for group, tui in invented.TYPES.items() if tui == types["K7"])][0]
    with (folder / "MRCONSO.RRF").open("a") as file:
        file.writelines(invented.conso("K7", f"B{n}", f"odd{n} {noun}", "MSH", "M7") for n in range(100))
    return folder, types


def test_wrong_groups_are_listed_with_the_right_ones(spoilt):
    folder, types = spoilt
    found = atomsense.audit(folder, min_confidence=0.9)
    found = found[found["concept"].str.startswith("K")]
    assert dict(zip(found["concept"], found["proposed_group"].map(invented.TYPES), strict=True)) == {
        concept: types[concept] for concept in WRONG
    }
    assert found["confidence"].is_monotonic_decreasing
    assert found["evidence"].str.contains("n-grams").all()


def test_the_command_writes_a_spreadsheet(spoilt, cli, tmp_path):
    cli("audit", spoilt[0], "--out", tmp_path / "suspects.xlsx", "--min-confidence", 0.9)
    header, *rows = openpyxl.load_workbook(tmp_path / "suspects.xlsx").active.values
    assert set(WRONG) <= {row[header.index("concept")] for row in rows}
    assert pl.read_csv(io.StringIO(cli("audit", spoilt[0], "--min-confidence", 1).stdout), separator="\t").is_empty()
    tiny = invented.write(tmp_path / "tiny", MRCONSO=[invented.conso("K", "A", "x")], MRSTY=[invented.sty("K", "T047")])
    assert "too few to audit" in cli("audit", tiny, status=1).stderr


def test_the_label_noise_test_finds_what_it_plants(tmp_path):
    atoms = audited_atoms(ingest(invented.release(tmp_path / "rrf", 20), tmp_path / "release", Filters(), 0))
    proposals = proposals_for(atoms, 0)
    planted = plant(proposals, 0).join(proposals, on="concept")
    assert (planted["planted"] != planted["group"]).all()
    figures = label_noise_test(atoms, planted.select("concept", "planted"), 0)
    assert 3 < figures["planted"] == len(planted) < 25
    assert figures["recall_at_90_precision"] > 0.8
