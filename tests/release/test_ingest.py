import gzip
import io
import os
import subprocess
import tempfile
import zipfile
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from invented import conso, hier, rel, sab, sty, write

from atomsense import InputError
from atomsense.formats import packing
from atomsense.release.ingest import Filters, ingest

NAMES = ["NA", "nan", "None", "null", '"y set" tubing', '5" caster', "Sjögren", "x" * 3000, "#1", " padded "]
CONSO = "".join(conso(f"C{i}", f"A{i}", name, code=["01882", "1882"][i % 2]) for i, name in enumerate(NAMES)).encode()
STY = "".join(sty(f"C{i}", "T047") for i in range(len(NAMES))).encode()
FILES = {"MRCONSO.RRF": CONSO, "MRSTY.RRF": STY}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def laid_out(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def under(prefix, files):
    return {prefix + name: data for name, data in files.items()}


def atoms(source, seed=0, **filters):
    return ingest(source, source.with_name(f"{source.name}-out"), Filters(**filters), seed).atoms().collect()


CUT = CONSO.index("ö".encode()) + 1  # in mid-row, and inside a character
PARTS = {
    "MRCONSO.RRF.aa.gz": gzip.compress(CONSO[:CUT]),
    "MRCONSO.RRF.ab.gz": gzip.compress(CONSO[CUT : CUT + 900]),
    "MRCONSO.RRF.ac.gz": gzip.compress(CONSO[CUT + 900 :]),
}
FULL_RELEASE = {
    "full/1-meta.nlm": zipped(under("2022AB/META/", PARTS)),
    "full/2-meta.nlm": zipped({"2022AB/META/MRSTY.RRF.gz": gzip.compress(STY)}),
    "full/mmsys.zip": zipped({"config/2022AB/MRSTY.RRF.gz": gzip.compress(b"decoy")}),
    "full/config/2022AB/MRSTY.RRF.gz": gzip.compress(b"decoy"),
    "__MACOSX/full/._1-meta.nlm": b"junk",
}
PACKINGS = {
    "flat": FILES,
    "meta": under("2022AB/META/", FILES),
    "mac": FILES | {"._MRCONSO.RRF": b"junk", "__MACOSX/MRCONSO.RRF": b"junk"},
    "full release": FULL_RELEASE,
    "windows": {name: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") for name, data in FILES.items()},
    "no last newline": {name: data[:-1] for name, data in FILES.items()},
    "blank lines": {name: data.replace(b"\n", b"\n\n") for name, data in FILES.items()},
}


@pytest.mark.parametrize("in_zip", [False, True])
@pytest.mark.parametrize("name", PACKINGS)
def test_every_packing_keeps_names_and_codes_as_written(tmp_path, name, in_zip):
    source = tmp_path / "release [1].zip"
    source.write_bytes(zipped(PACKINGS[name])) if in_zip else laid_out(source, PACKINGS[name])
    found = atoms(source)
    assert found["name"].to_list() == NAMES
    assert found["code"].to_list()[:2] == ["01882", "1882"]
    assert set(found["group"]) == {"DISO"}


field = st.text(st.characters(exclude_characters="|\r\n", exclude_categories=["Cs"]), min_size=1, max_size=12)


@given(st.lists(field, min_size=1, max_size=8), st.integers(1, 200), st.sampled_from(["\n", "\r\n"]))
def test_any_names_survive_any_block_size(names, block, newline):
    rows = [conso("C1", f"A{i}", name).replace("\n", newline) for i, name in enumerate(names)]
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(packing, "READ_BYTES", block)
        assert atoms(write(Path(folder, "in"), MRCONSO=rows, MRSTY=[sty("C1", "T047")]))["name"].to_list() == names


def without(files, name):
    return {key: data for key, data in files.items() if key != name}


SPLIT = PARTS | {"MRSTY.RRF": STY}
PAGE = b"<!DOCTYPE html>\n<html>Sign in</html>"
FAULTS = {
    r"MRCONSO.RRF, line 10: the file ends in mid-row": FILES | {"MRCONSO.RRF": CONSO[:-9]},
    r"MRCONSO.RRF, line 7: part .ab is missing": without(SPLIT, "MRCONSO.RRF.ab.gz"),
    r"MRCONSO.RRF, line 1: part .aa is missing": without(SPLIT, "MRCONSO.RRF.aa.gz"),
    r"MRCONSO.RRF, line 8: the file ends in mid-row": without(SPLIT, "MRCONSO.RRF.ac.gz"),
    r"line 8: MRCONSO.RRF.ac.gz cannot be unpacked": SPLIT | {"MRCONSO.RRF.ac.gz": PARTS["MRCONSO.RRF.ac.gz"][:20]},
    r"MRCONSO.RRF, line 2: expected 18 fields": FILES | {"MRCONSO.RRF": CONSO.replace(b"|nan|", b"|n|an|")},
    r"MRSTY.RRF, line 3: expected 6 fields": FILES | {"MRSTY.RRF": STY.replace(b"C2|T047|", b"C2|")},
    r"line 7: the text is not UTF-8": FILES | {"MRCONSO.RRF": CONSO.decode().encode("latin-1")},
    r"line 1: this is a web page": FILES | {"MRCONSO.RRF": PAGE},
    r"MRCONSO.RRF: the file is empty": FILES | {"MRCONSO.RRF": b""},
    r"dropped every atom \(other language: 10\)": FILES | {"MRCONSO.RRF": CONSO.replace(b"ENG", b"FRE")},
    r"holds no MRCONSO": without(FILES, "MRCONSO.RRF"),
    r"holds no MRSTY": without(FILES, "MRSTY.RRF"),
    r"several releases \(a/MRCONSO.RRF, b/MRCONSO.RRF\)": under("a/", FILES) | under("b/", FILES),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named_and_leaves_no_output(tmp_path, message):
    (tmp_path / "in.zip").write_bytes(zipped(FAULTS[message]))
    with pytest.raises(InputError, match=message):
        atoms(tmp_path / "in.zip")
    assert [path.name for path in tmp_path.iterdir()] == ["in.zip"]


@pytest.mark.parametrize(("data", "message"), [(PAGE, "web page"), (zipped(FILES)[:200], "damaged")])
def test_a_failed_download_is_named(tmp_path, data, message):
    (tmp_path / "umls.zip").write_bytes(data)
    with pytest.raises(InputError, match=f"umls.zip: .*{message}"):
        atoms(tmp_path / "umls.zip")


def test_output_replaces_a_release_but_nothing_else(tmp_path):
    source = laid_out(tmp_path / "in", FILES)
    assert atoms(source).equals(atoms(source))
    thesis = laid_out(tmp_path / "thesis", {"chapter.txt": b"mine"})
    with pytest.raises(InputError, match="exists and holds no release"):
        ingest(source, thesis, Filters(), 0)
    assert (thesis / "chapter.txt").read_bytes() == b"mine"


def test_filters_and_newness(tmp_path):
    sources = [sab("LIVE", "Old title", "2005AA", "N"), sab("LIVE", "Live source", "2022AB")]
    sources += [sab("OLD", "Abandoned", "2009AA"), sab("MTH", "Metathesaurus", "1990AA")]
    rows = [
        conso("C1", "A1", "kept", "LIVE"),
        conso("C1", "A2", "fièvre", "LIVE", lat="FRE"),
        *(conso("C1", f"A3{flag}", "flagged", "LIVE", suppress=flag) for flag in "OYE"),
        conso("C1", "A4", "stale", "OLD"),
        conso("C1", "A5", "listed", "BANNED"),
        conso("C1", "A6", "NLM's own", "MTH"),
    ]
    later = [conso("C9", "A1", "merged"), conso("C9", "A3O", "lost its flag"), conso("C9", "A7", "really new")]
    old = write(tmp_path / "old", MRCONSO=rows, MRSTY=[sty("C1", "T047")], MRSAB=sources)
    old = ingest(old, tmp_path / "a", Filters(inactive_sources=("BANNED",)), 0)
    new = ingest(write(tmp_path / "new", MRCONSO=later, MRSTY=[sty("C9", "T047")]), tmp_path / "b", Filters(), 0)
    kept = [("A1", "Live source"), ("A4", "Abandoned"), ("A5", "BANNED"), ("A6", "Metathesaurus")]
    assert old.atoms().select("aui", "source_name").collect().rows() == kept
    assert old.manifest["dropped"] == {"other language": 1, "suppressible": 3}
    assert old.inactive_sources() == ["BANNED", "OLD"]
    assert ingest(tmp_path / "old", tmp_path / "c", Filters(active_sources=("OLD",)), 0).inactive_sources() == []
    assert not old.manifest["rule_made_labels"]
    assert new.new_since(old).collect()["name"].to_list() == ["really new"]


@pytest.mark.parametrize("rows_in_part", [2, 1000])
def test_second_top_nodes(tmp_path, monkeypatch, rows_in_part):
    monkeypatch.setattr("atomsense.release.hierarchy.ROWS_IN_PART", rows_in_part)
    rows = [
        conso("C0", "ROOT", "Root"),
        conso("C1", "TOP1", "Findings", suppress="O"),
        conso("C2", "TOP2", "Events"),
        conso("C3", "DEEP", "deep", scui="S1", sdui="D1"),
        conso("C3", "SYN", "synonym", scui="S1"),
        conso("C4", "ENTRY", "same descriptor", scui="S2", sdui="D1"),
        conso("C3", "ELSEWHERE", "same concept and code in another source", "OTHER", scui="S1"),
    ]
    paths = [hier("ROOT", ""), hier("TOP2", "ROOT"), hier("DEEP", "ROOT.TOP2")]
    paths += [hier("DEEP", "ROOT.TOP1.X"), hier("DEEP", "ROOT.TOP1.Y.Z")]
    found = atoms(write(tmp_path / "in", MRCONSO=rows, MRSTY=[sty("C3", "T047")], MRHIER=paths))
    assert dict(found.select("aui", "hierarchy").rows()) == {
        "ROOT": None,
        "TOP2": "Events",
        "DEEP": "Findings",
        "SYN": "Findings",
        "ENTRY": "Findings",
        "ELSEWHERE": None,
    }


def test_a_concept_in_two_groups_gets_one_by_seed_and_not_by_row_order(tmp_path):
    rows = [conso(f"C{i}", f"A{i}x{j}", "name") for i in range(200) for j in range(2)]
    types = [sty(f"C{i}", tui) for i in range(200) for tui in ("T047", "T048", "T110")]
    source = write(tmp_path / "in", MRCONSO=rows, MRSTY=types)
    first = atoms(source)
    assert first.n_unique(["concept", "group"]) == 200
    assert set(first["group"]) == {"CHEM", "DISO"}
    assert 0.38 < (first["group"] == "CHEM").mean() < 0.62
    assert first.equals(atoms(write(tmp_path / "reversed", MRCONSO=rows, MRSTY=types[::-1])))
    assert not first.equals(atoms(source, seed=1))


def test_relations_keep_their_direction(tmp_path):
    relations = [rel("C1", "PAR", "C2"), rel("C1", "RO", "C1"), rel("C1", "RO", "C3", suppress="O")]
    atoms(write(laid_out(tmp_path / "in", FILES), MRREL=relations))
    assert pl.read_parquet(tmp_path / "in-out/relations.parquet").rows() == [("C1", "PAR", "C2", "SRC1")]


def test_the_command_reports_unlabelled_concepts_under_an_ascii_locale(tmp_path):
    source = laid_out(tmp_path / "in", FILES | {"MRSTY.RRF": STY.replace(b"C3|", b"C99|")})
    ascii_locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = ["atomsense", "ingest", source, "--out", tmp_path / "out"]
    done = subprocess.run(command, env=ascii_locale, capture_output=True, text=True, check=True)
    assert "no known type in MRSTY: 1" in done.stderr
    assert "no MRHIER.RRF" in done.stderr
    assert pl.read_parquet(tmp_path / "out/atoms.parquet")["name"].to_list() == NAMES


@pytest.mark.parametrize("table", ["MRREL", "MRDEF"])
def test_a_fault_in_a_streamed_table_is_named(tmp_path, table):
    source = write(laid_out(tmp_path / "in", FILES), **{table: ["\n", "K1|K2|\n"]})
    with pytest.raises(InputError, match=f"{table}.RRF, line 2: expected"):
        ingest(source, tmp_path / "out", Filters(), 0)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("block", [64, 1 << 20])
def test_wrapper_nodes_are_passed_unless_the_papers_rule_is_asked_for(tmp_path, monkeypatch, block):
    monkeypatch.setattr(packing, "READ_BYTES", block)
    paths = {"R": "", "Descriptors": "R", "Qualifiers": "R", "Topical": "R.Descriptors", "therapy": "R.Qualifiers"}
    paths |= dict.fromkeys(["Diseases", "Chemicals"], "R.Descriptors.Topical")
    paths |= {f"ill{n}": "R.Descriptors.Topical.Diseases" for n in range(30)}
    paths |= {f"salt{n}": "R.Descriptors.Topical.Chemicals.salt0" for n in range(1, 15)}
    # Nothing forks below this source's one branch, so there is nothing to gain by descending.
    flat = {"Q": "", "Bones": "Q", "femur": "Q.Bones", "tibia": "Q.Bones"}
    sources = [("MSH", paths), ("FLAT", flat)]
    rows = [conso("C1", aui, aui, source) for source, pointers in sources for aui in pointers]
    contexts = [hier(aui, pointer, source) for source, pointers in sources for aui, pointer in pointers.items()]
    source = write(tmp_path / "in", MRCONSO=rows, MRSTY=[sty("C1", "T047")], MRHIER=contexts)

    def nodes(**filters):
        found = dict(atoms(source, **filters).select("name", "hierarchy").rows())
        return [found[name] for name in ("ill1", "salt1", "Diseases", "therapy", "femur")]

    assert nodes() == ["Diseases", "Chemicals", "Diseases", "Qualifiers", "Bones"]
    assert nodes(hierarchy="second-top") == ["Descriptors"] * 3 + ["Qualifiers", "Bones"]


@pytest.mark.parametrize("sample", [40, 1000])
def test_each_sources_synonym_field_is_measured(tmp_path, monkeypatch, sample):
    monkeypatch.setattr("atomsense.release.synonyms.SAMPLE", sample)

    def fields(n):
        return {
            "MSH": {"scui": f"M{n}", "sdui": f"D{n // 2}", "code": f"D{n // 2}"},
            "HPO": {"sdui": f"HP:{n}", "code": f"HP:{n}"},
            "MDR": {"sdui": f"PT{n // 3}", "code": f"LLT{n}"},
            "ONLYSDUI": {"sdui": f"S{n}"},
            "CHAPTERS": {"code": f"{n // 5}"},
            "MTH": {},
        }

    rows = [
        conso(f"C{n}", f"A{source}{n}x{i}", "name", source, **given)
        for n in range(100)
        for source, given in fields(n).items()
        for i in range(2)
    ]
    found = atoms(write(tmp_path / "in", MRCONSO=rows, MRSTY=[sty("C7", "T047")]))
    assert set(found.filter(concept="C7").select("source", "source_concept", "code").rows()) == {
        ("MSH", "M7", "D3"),
        ("HPO", "HP:7", "HP:7"),
        ("MDR", "LLT7", "LLT7"),
        ("ONLYSDUI", "S7", None),
        ("CHAPTERS", None, "1"),
        ("MTH", None, None),
    }


def test_a_sources_name_is_the_same_in_every_version(tmp_path):
    def names(year):
        short = sab("A", f"Long title, {year}", f"{year}AA").removesuffix("||\n") + "Short||\n"
        sources = [short, sab("B", f"Blue, Red and Green, {year}_02_03", f"{year}AA")]
        rows = [conso("C1", source, "name", source) for source in "AB"]
        return atoms(write(tmp_path / year, MRCONSO=rows, MRSTY=[sty("C1", "T047")], MRSAB=sources))["source_name"]

    assert names("2022").to_list() == names("2025").to_list() == ["Short", "Blue, Red and Green"]
