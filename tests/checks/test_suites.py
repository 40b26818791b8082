import invented
import numpy as np
import polars as pl
import pytest
from bs4 import BeautifulSoup
from invented import conso, sty

from atomsense import InputError
from atomsense.groups.methods import Method
from atomsense.pipeline.checks.running import enforce, run_suites
from atomsense.pipeline.checks.settings import Limits
from atomsense.pipeline.checks.suites import embedding_suites, prediction_suite, release_suites
from atomsense.release.ingest import Filters, ingest


@pytest.fixture
def release(tmp_path):
    def build(name, generation=0, conso_rows="", sty_rows=""):
        source = invented.release(tmp_path / name, generation)
        for table, rows in (("MRCONSO", conso_rows), ("MRSTY", sty_rows)):
            with (source / f"{table}.RRF").open("a") as file:
                file.writelines(rows)
        return ingest(source, tmp_path / f"{name}-out", Filters(), 0)

    return build


def unmet(suites, hard=True):
    return {finding.description for finding in run_suites(suites) if not finding.passed and finding.hard == hard}


def test_a_sound_pair_passes(release):
    assert unmet(release_suites(release("b", 1), release("a"), Limits())) == set()


def test_a_failure_names_the_expectation_and_sample_rows(release):
    findings = run_suites(release_suites(release("a", 0, conso("K1", "A5x0", "twin")), None, Limits()))
    with pytest.raises(InputError, match=r"(?s)expect_column_values_to_be_unique.*2 of 487.*aui='A5x0'.*name='twin'"):
        enforce(findings, "a")


def test_missing_names_labels_and_unknown_groups_fail(release):
    broken = release("a", 0, [conso("K1", "AX", ""), *(conso(f"U{i}", f"AU{i}", "untyped") for i in range(60))])
    atoms = broken.atoms().collect()
    atoms.with_columns(pl.col("group").replace("LIVB", "BEAST")).write_parquet(broken.folder / "atoms.parquet")
    assert unmet(release_suites(broken, None, Limits())) == {
        "Every row has its name",
        "At least 90% of atoms have a known type in MRSTY",
        "Every group is one of the 15 groups",
    }


def test_drift_and_shrinking_are_only_reported(release, capsys):
    places = (
        [conso(f"G{i}", f"AG{i}", "place", "ATLAS") for i in range(100)],
        [sty(f"G{i}", "T083") for i in range(100)],
    )
    suites = release_suites(release("b", 0, *places), release("a", 3), Limits())
    assert unmet(suites, hard=False) == {
        "The release has not shrunk from 834 atoms",
        "Every source was in the previous release",
        "The mix of group has not drifted from the previous release",
    }
    enforce(run_suites(suites), "b")
    assert "source='ATLAS'" in capsys.readouterr().err


def rewritten(release, **columns):
    release.atoms().collect().with_columns(**columns).write_parquet(release.folder / "atoms.parquet")
    return release


def test_old_atoms_under_new_ids_are_reported(release):
    suites = release_suites(rewritten(release("b", 1), aui=pl.col("aui") + "'"), release("a"), Limits())
    assert "Most new atoms are not old ones under a new id" in unmet(suites, hard=False)


@pytest.mark.parametrize(
    ("change", "fault", "observed"),
    [
        ({"hierarchy": pl.lit(None, pl.String)}, "lost their hierarchy", "100.00%"),
        (
            {"group": pl.when(pl.col("aui").str.ends_with("x0")).then(pl.lit("GEOG")).otherwise("group")},
            "changed",
            "50.",
        ),
    ],
)
def test_a_damaged_large_source_blocks_promotion_but_stops_nothing(release, change, fault, observed):
    findings = run_suites(release_suites(rewritten(release("b", 1), **change), release("a"), Limits()))
    (blocking,) = (finding for finding in findings if finding.status == "blocks promotion")
    assert blocking.description.startswith(f"Few atoms of MSH have {fault}")
    assert blocking.observed.startswith(observed)
    enforce(findings, "b")


def test_types_that_a_model_predicted_are_not_judged(release):
    own = [rewritten(release(name), group=pl.lit(None, pl.String), predicted=True) for name in "ab"]
    assert unmet(release_suites(*own, Limits())) == set()


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_vector_that_is_not_finite_fails(tmp_path, value):
    for name, last in (("words", 1), ("transformer", value)):
        (tmp_path / name).mkdir()
        pl.DataFrame({"text": ["&lt;", "<"]}).write_parquet(tmp_path / name / "texts.parquet")
        np.save(tmp_path / name / "vectors.npy", np.float16([[1, 0], [0, last]]))
    failed = [finding for finding in run_suites(embedding_suites(tmp_path)) if finding.hard and not finding.passed]
    assert [(finding.suite, finding.rows[0]["text"]) for finding in failed] == [("transformer embeddings", "<")]


def test_impossible_predictions_fail():
    columns = {"aui": ["N1", "A5x0"], "name": "x", "group": "DISO"}
    columns |= {method.value: "DISO" for method in Method} | {f"{method} confidence": 0.5 for method in Method}
    columns |= {"network": ["DISO", "BEAST"], "network confidence": [np.nan, 1.5]}
    assert unmet([prediction_suite(pl.DataFrame(columns), Limits())]) == {
        "Every network is one of the 15 groups",
        "Every row has its network confidence",
        "network confidence is a probability",
    }


def test_data_docs_load_nothing_remote_and_show_markup_as_text(release, tmp_path):
    hostile = "<b>bold</b><script>alert(1)</script>"
    run_suites(release_suites(release("a", 0, conso("K1", hostile, "x") * 2), None, Limits()), tmp_path / "docs")
    page = BeautifulSoup((tmp_path / "docs/index.html").read_text("utf-8"), "html.parser")
    assert hostile in page.get_text()
    assert "No two atoms share an id" in page.get_text()
    assert not page.select("script, [src], [href^=http]")


def test_data_docs_give_true_statuses_and_each_figure_with_its_limit(release, tmp_path):
    run_suites(release_suites(release("b"), release("a", 1), Limits()), tmp_path / "docs", "Release b")
    page = BeautifulSoup((tmp_path / "docs/index.html").read_text("utf-8"), "html.parser")
    rows = [[cell.get_text(strip=True) for cell in row.select("td")] for row in page.select("tbody tr")]
    assert page.h1.text == "Data Docs: Release b"
    assert ["Warning", "release", "The release has not shrunk from 594 atoms", "486", "at least 594"] in rows
    assert ["Passed", "kept atoms", "Few atoms of MSH have changed their group", "0.00%", "at most 5%"] in rows
    assert {row[0] for row in rows} == {"Warning", "Passed"}
