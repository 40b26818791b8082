import io
import json
import subprocess
import sys

import invented
import polars as pl
import pytest


def test_help_imports_no_heavy_library():
    code = "import sys, atomsense.cli; print(*{'torch', 'polars', 'numpy', 'mlflow', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


@pytest.mark.slow
def test_train_then_predict_as_python_does(tmp_path, cli, params):
    import atomsense

    (tmp_path / "params.yaml").write_text(params.model_dump_json())
    release, folder = invented.release(tmp_path / "release", 0), tmp_path / "model"
    assert "withheld atoms" in cli("train", release, "--out", folder, "--params", tmp_path / "params.yaml").stderr
    printed = cli("predict", "red acid", "NA", "--model", folder).stdout
    expected = atomsense.load(folder).predict(pl.DataFrame({"name": ["red acid", "NA"]}))
    assert pl.read_csv(io.StringIO(printed), separator="\t").equals(expected)


def test_predict_from_a_file_to_a_file(tmp_path, cli, model_folder):
    terms = tmp_path / "terms.csv"
    terms.write_text("id,name,source\n007,blue,DRUGS\n")
    cli("predict", "--input", terms, "--out", tmp_path / "a.jsonl", "--method", "waterfall", "--model", model_folder)
    row = json.loads((tmp_path / "a.jsonl").read_text())
    assert (row["id"], row["predicted_group"], row["evidence"][:6]) == ("007", "CHEM", "step 1")
    assert "is the input" in cli("predict", "--input", terms, "--out", terms, status=1).stderr


def test_answering_imports_no_heavy_library(model_folder):
    code = "import atexit, sys, atomsense.cli\n"
    code += "heavy = {'torch', 'transformers', 'mlflow', 'pandas', 'faiss', 'scipy.sparse', 'loky'}\n"
    code += "atexit.register(lambda: print('imported:', *heavy & set(sys.modules)))\natomsense.cli.main()"
    printed = subprocess.check_output([sys.executable, "-c", code, "predict", "red acid", "--model", model_folder])
    assert b"\tCHEM\t" in printed
    assert printed.endswith(b"imported:\n")


def test_rules_are_listed(cli, model_folder):
    assert "MSH\t(finding)\tDISO" in cli("rules", "--model", model_folder).stdout


def test_validate_sets_the_exit_status(tmp_path, cli):
    release = invented.release(tmp_path / "release", 0)
    assert "no hard failure" in cli("validate", release).stderr
    (release / "MRSTY.RRF").write_text(invented.sty("K1", "T047"))
    assert "have a known type" in cli("validate", release, status=1).stderr


def test_missing_things_are_named(cli):
    assert "absent.csv: No such file" in cli("predict", "--input", "absent.csv", status=1).stderr
    assert "no registry here" in cli("predict", "x", status=1).stderr
    assert "absent: no such file or folder" in cli("ingest", "absent", "--out", "out", status=1).stderr


def test_predict_reads_stdin(cli, model_folder):
    for text in ("red acid\nrare fern\n", '{"name": "red acid"}\n{"name": "rare fern"}\n'):
        rows = cli("predict", "--model", model_folder, input=text).stdout.splitlines()
        assert [row.split("\t")[:2] for row in rows[1:]] == [["red acid", "CHEM"], ["rare fern", "LIVB"]]
    assert "stdin, line 1: no column is called 'x'" in cli("predict", "--column", "x", input="a\n", status=1).stderr
