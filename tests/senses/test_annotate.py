"""`annotate` on a small clinical vocabulary, with a corpus that indexers and authors have had their say in."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from invented import conso, rel, sty, write

from atomsense import InputError
from atomsense.encoders.names_fit import fit_names
from atomsense.encoders.names_settings import NameSettings
from atomsense.encoders.transformer import save_encoder
from atomsense.pipeline.tracking.answering import SenseRequests
from atomsense.release.ingest import Filters, ingest
from atomsense.senses.confidence.priors import USUAL_WEIGHTS, fitted_weights, logistic
from atomsense.senses.evaluation import mention_answers
from atomsense.senses.fit import fit, teach
from atomsense.senses.model import SenseModel
from atomsense.senses.settings import ContextSettings, SenseSettings

NAMES = {
    "D1": ("T047", "Gout", "HPO:HP:1:gout", "HPO:HP:2:podagra"),
    "D2": ("T047", "Gastric Cancer"),
    "D3": ("T047", "Pancreatic Cancer"),
    "D4": ("T047", "Hepatitis B"),
    "D5": ("T047", "Hepatitis C"),
    "D6": ("T047", "Lung Cancer"),
    "D7": ("T047", "Cancer", "HPO:HP:7:cancer"),
    "D8": ("T047", "Mitral Stenosis"),
    "D9": ("T047", "Myeloid Sarcoma", "MS"),
    "D10": ("T047", "Congenital Cataract"),
    "D11": ("T047", "Cataract"),
    "D12": ("T184", "Chest Pain"),
    "D26": ("T184", "Pain, Abdominal"),
    "D27": ("T023", "Skin"),
    "D28": ("T191", "Skin Tumor", "HPO:HP:8:skin tumor", "EFO:E1:skin"),
    "D13": ("T047", "Rheumatoid Arthritis"),
    "D14": ("T047", "Hypertension", "HTN"),
    "D15": ("T047", "Renal Hypertension"),
    "D16": ("T047", "Renal Failure"),
    "D17": ("T047", "Nail Hypoplasia"),
    "D18": ("T060", "Magnetic Resonance Imaging"),
    "D19": ("T002", "Rosa", "rose"),
    "D20": ("T028", "WAS"),
    "D21": ("T109", "5C"),
    "D22": ("T109", "Water"),
    "D23": ("T047", "Renal Cyst", "kidney cyst"),
    "D24": ("T047", "Renal Colic", "kidney colic"),
    "D25": ("T047", "Renal Abscess", "kidney abscess"),
}


def abstracts():
    """Doses rise in all of them, and no indexer takes that for a flower."""
    rng = random.Random(0)
    for number in range(300):
        concept = rng.choice(["D1", "D7", "D11", "D12", "D14"])
        name = NAMES[concept][1].lower()
        text = f"A study of {name}. The dose rose to ten in patients with {name}."
        text += " Magnetic resonance imaging (MRI) was done." * (number % 2 == 0) + " HTN was noted." * (
            number % 7 == 0
        )
        yield {"id": str(number), "text": text, "mesh_headings": [concept]}


@pytest.fixture(scope="module")
def trained(tmp_path_factory, bert):
    folder, atoms = tmp_path_factory.mktemp("annotate"), []
    for concept, (_, *names) in NAMES.items():
        for name in names:
            source, _, rest = name.partition(":") if ":" in name else ("MSH", "", f"{concept}:{name}")
            code, _, text = rest.rpartition(":")
            atoms.append(conso(f"C{concept}", f"A{len(atoms)}", text, source, code=code))
    types = [sty(f"C{concept}", tui) for concept, (tui, *_) in NAMES.items()]
    rrf = write(folder / "rrf", MRCONSO=atoms, MRSTY=types, MRREL=[rel("CD6", "PAR", "CD7")])
    release = ingest(rrf, folder / "release", Filters(), 0)
    fit_names(release.atoms().collect(), NameSettings(), 0).save(folder / "names")
    save_encoder(str(bert), 25, folder / "encoder")
    (folder / "corpus.jsonl").write_text("\n".join(map(json.dumps, abstracts())))
    inputs = {"corpus": folder / "corpus.jsonl", "names": folder / "names", "transformer": folder / "encoder"}
    cases = fit(release, SenseSettings(context=ContextSettings(width=16)), folder / "model", **inputs)
    return SenseModel(folder / "model"), cases


@pytest.fixture(scope="module")
def senses(trained):
    return trained[0]


def found(senses, text, *columns, **options):
    return senses.annotate(pl.DataFrame({"text": [text]}), **options).select(columns or ("text", "concept")).rows()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("gastric and pancreatic cancer", [("gastric and pancreatic cancer", "CD2"), ("pancreatic cancer", "CD3")]),
        (
            "lung, gastric or pancreatic cancers",
            [
                ("lung, gastric or pancreatic cancers", "CD6"),
                ("gastric or pancreatic cancers", "CD2"),
                ("pancreatic cancers", "CD3"),
            ],
        ),
        ("hepatitis B or C", [("hepatitis B or C", "CD5"), ("hepatitis B", "CD4")]),
        ("renal failure and hypertension", [("renal failure", "CD16"), ("hypertension", "CD14")]),
        ("It was a pain in the chest.", [("pain in the chest", "CD12")]),
        ("Pain, chest clear", []),
        ("Pain, abdominal fullness. Less pain. Abdominal.", []),
        ("Pain, abdominal.", [("Pain, abdominal", "CD26")]),
        ("hypoplastic nails", [("hypoplastic nails", "CD17")]),
        ("kidney failure", [("kidney failure", "CD16")]),
        ("rheumatiod arthritis", [("rheumatiod arthritis", "CD13")]),
        ("MS (mitral stenosis), as the MS grew", [("MS", "CD8"), ("mitral stenosis", "CD8"), ("MS", "CD8")]),
        ("congenital cataract (CC). For CC", [("congenital cataract", "CD10"), ("CC", "CD10"), ("CC", "CD10")]),
        ("- lung\n- cancer screening", [("cancer", "CD7")]),
        ("Sites:\nlung\ncancer screening", [("cancer", "CD7")]),
        ("He has lung\ncancer.", [("lung\ncancer", "CD6")]),
        ("Stored at 5 °C, or 5 C.", []),
    ],
)
def test_what_the_dictionary_does_not_spell(senses, text, expected):
    assert found(senses, text, min_confidence=0) == expected


def test_a_word_that_indexers_never_take_for_its_concept_is_left_out(senses):
    assert found(senses, "The level rose with gout.") == [("gout", "CD1")]
    (rose,), (gout,) = found(senses, "The level rose with gout.", "confidence", min_confidence=0)
    assert rose < 0.5 < 0.98 < gout < 1


def test_an_acronym_that_only_the_corpus_defines_has_that_sense(senses):
    assert found(senses, "Seen on MRI, not on MRA.") == [("MRI", "CD18")]


def test_capitals_give_what_lower_case_gives(senses):
    note = "Gout was seen on mri. Htn: no. Her uncle had gastric and pancreatic cancer, and mitral stenosis (ms)."
    upper, lower = (
        senses.annotate(pl.DataFrame({"text": [text]})).drop("text") for text in (note.upper(), note.lower())
    )
    assert upper.equals(lower)
    assert lower["concept"].to_list() == ["CD1", "CD18", "CD14", "CD2", "CD3", "CD8", "CD8"]
    assert found(senses, "Seen today. HE WAS SEEN FOR GOUT.") == [("GOUT", "CD1")]


def test_flags_come_with_mentions_and_with_spans_that_have_no_concept(senses):
    text = "No gout or xanthoma, but she has cataracts."
    assert found(senses, text, "text", "negated") == [("gout", True), ("cataracts", False)]
    rows = pl.DataFrame({"text": text, "start": [11, 33, 0], "end": [19, 42, 99]})
    assert senses.disambiguate(rows).select("concept", "negated").rows() == [
        (None, True),
        ("CD11", False),
        (None, None),
    ]


def test_nested_mentions_and_the_chosen_vocabularys_codes(senses):
    assert found(senses, "lung cancer", "text", "code", nested=True) == [("lung cancer", "D6"), ("cancer", "D7")]
    assert found(senses, "congenital cataracts", "text", nested=True) == [("congenital cataracts",), ("cataracts",)]
    text = "Gout, podagra, lung cancer"
    assert found(senses, text, "code") == [("D1",), ("HP:2",), ("D6",)]
    assert found(senses, text, "code", sources=["HPO"]) == [("HP:1",), ("HP:2",), ("HP:7",)]
    assert found(senses, text, "code", sources=["MSH", "HPO"]) == [("D1",), ("D1",), ("D6",)]


def test_a_source_does_not_force_a_word_into_a_sense_that_it_lists(senses):
    assert found(senses, "Her skin and a skin tumor", sources=["HPO"]) == [("skin tumor", "CD28")]


def test_answers_do_not_depend_on_the_batch(senses):
    texts = ["MRI of kidney failure and HTN", "", "MS. hepatitis B or C", *(row["text"] for row in abstracts())][:23]
    together = SenseModel(senses.folder).annotate(pl.DataFrame({"text": texts})).drop("document")
    assert (
        pl.concat(senses.annotate(pl.DataFrame({"text": [text]})) for text in texts).drop("document").equals(together)
    )


def test_answers_depend_on_neither_the_process_nor_the_words_that_are_kept(senses, monkeypatch):
    texts = pl.DataFrame({"text": ["rheumatiod arthritis, HTN", *(row["text"] for row in abstracts())][:40]})
    expected = senses.annotate(texts, nested=True)
    monkeypatch.setattr("atomsense.runtime.cores.PROCESSES", 2)
    monkeypatch.setattr("atomsense.formats.documents.BATCH_CHARACTERS", 900)
    monkeypatch.setattr("atomsense.senses.finding.variants.WORDS_KEPT", 12)
    monkeypatch.setattr("atomsense.senses.finding.tagger.TERMS_KEPT", 12)
    assert SenseModel(senses.folder).annotate(texts, nested=True).equals(expected)


def test_requests_that_share_a_call_get_their_own_mentions_and_errors(senses, monkeypatch):
    monkeypatch.setattr("atomsense.formats.documents.MAX_CHARACTERS", 50)
    monkeypatch.setattr("atomsense.formats.documents.BATCH_CHARACTERS", 300)
    monkeypatch.setattr("atomsense.runtime.cores.PROCESSES", 1)
    asked = [["No gout.", "HTN or cataract"], [""], ["x" * 51], ["none"], ["lung cancer"], []] * 4
    frames = [pl.DataFrame({"text": texts}, {"text": pl.String}) for texts in asked]
    spans = pl.DataFrame({"text": ["No gout."], "start": [3], "end": [7]})
    served, params = SenseRequests(senses), {"method": "combined"}
    with ThreadPoolExecutor(16) as clients:
        *answers, settled = [clients.submit(served.answer, rows, params) for rows in [*frames, spans]]
    for texts, rows, answer in zip(asked, frames, answers, strict=True):
        if texts == ["x" * 51]:
            assert "has over 50 characters" in str(answer.exception())
        else:
            assert answer.result().to_dict("records") == senses.annotate(rows).to_dicts()
    assert settled.result()[["concept", "negated"]].to_numpy().tolist() == [["CD1", True]]


pieces = st.sampled_from(
    [
        *"()-,.:\n /'İß😀\u0301",
        "'s",
        " and ",
        " of the ",
        "MS",
        "MRI",
        "GOUT",
        "lung",
        "cancer",
        "mitral stenosis",
        "B",
        "5",
    ]
)


@given(st.lists(st.lists(pieces, max_size=25).map("".join), min_size=1, max_size=3), st.booleans())
def test_any_text_gives_sound_rows(senses, texts, nested):
    rows = senses.annotate(pl.DataFrame({"text": texts}), nested=nested, min_confidence=0)
    for document, start, end, text, confidence in rows.select("document", "start", "end", "text", "confidence").rows():
        assert texts[int(document) - 1][start:end] == text == text.strip()
        assert 0 <= confidence <= 1
    assert not rows.select("document", "start", "end", "concept").is_duplicated().any()


def test_thousands_of_definitions_take_linear_time(senses):
    def seconds(count):
        text = " ".join(f"cold case {n} (CC-{n}) and mitral stenosis (MS), so CC-{n}." for n in range(count))
        start = time.process_time()
        assert len(found(senses, text)) == 2 * count
        return time.process_time() - start

    assert seconds(2000) < 25 * seconds(250)


def test_held_out_cases_come_from_documents_that_taught_nothing(trained):
    senses, cases = trained
    assert len(cases)
    assert not set(cases["document"]) & set(senses.learnt_from())
    assert not cases["text"].str.contains("resonance").any()
    assert mention_answers(senses, cases).select("gold", "concept", "right").unique().rows() == [("CD18", "CD18", True)]


def test_weights_are_recovered_from_noisy_evidence_alone():
    rng, true = np.random.default_rng(0), np.array(list(USUAL_WEIGHTS.values())) / 4
    values = rng.normal(size=(20_000, len(true)))
    signal = np.where(rng.random(len(values)) < logistic(values @ true), 1, -1) + rng.normal(size=len(values))
    np.testing.assert_allclose(fitted_weights(values, 2 * signal), true, atol=0.2)


def pubtator(path):
    """The annotators know two names that the release lacks, one with a retired id, and never mark water."""
    with path.open("w") as file:
        for number in range(30):
            title, marked = f"Case {number}", {"gout": "D1", "chalk toe": "D1", "dropsy": "D99"}
            abstract = "Water did not help gout or chalk toe. Then came dropsy."
            print(f"{number}|t|{title}\n{number}|a|{abstract}", file=file)
            for words, code in marked.items():
                start = f"{title} {abstract}".index(words)
                print(number, start, start + len(words), words, "Disease", code, sep="\t", file=file)
            file.write(f"{number}\t0\t4\tCase\tChemical\tD21\n" * (number == 0) + "\n")
    return path


def test_annotations_teach_names_and_what_not_to_mark(senses, tmp_path, capsys):
    teach(senses.folder, pubtator(tmp_path / "gold.pubtator"), tmp_path / "model")
    taught, text = SenseModel(tmp_path / "model"), "Chalk toes and dropsy in water, on MRI."
    assert found(senses, text) == [("water", "CD22"), ("MRI", "CD18")]
    assert found(taught, text, "text", "code", "group") == [("Chalk toes", "D1", "DISO"), ("dropsy", "D99", "DISO")]
    assert found(taught, text, groups=["PROC"]) == [("MRI", "CD18")]
    summary = taught.manifest["annotations"]
    assert summary["held_out_f1_before"] < 0.5 < 0.9 < summary["held_out_f1"]
    assert "Held-out F1 on 6 documents" in capsys.readouterr().err


def test_a_corrected_table_teaches_too(senses, cli, tmp_path):
    notes, table = tmp_path / "notes.jsonl", tmp_path / "mentions.csv"
    notes.write_text("\n".join(json.dumps({"id": n, "text": f"Day {n}: gout, then cataract."}) for n in range(4)))
    cli("annotate", "--input", notes, "--model", senses.folder, "--out", table)
    pl.read_csv(table).with_columns(pl.col("concept").replace("CD11", "CD10")).write_csv(table)
    teach(senses.folder, table, tmp_path / "model", texts=notes)
    assert found(SenseModel(tmp_path / "model"), "A cataract and gout.") == [("cataract", "CD10"), ("gout", "CD1")]


def test_annotations_of_another_vocabulary_are_refused(senses, tmp_path):
    (tmp_path / "gold.pubtator").write_text("1|t|Gout\n1|a|\n1\t0\t4\tGout\tDisease\tX1\n")
    with pytest.raises(InputError, match="None of the annotated ids, such as X1"):
        teach(senses.folder, tmp_path / "gold.pubtator", tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_the_command_writes_pubtator_in_the_chosen_codes(senses, cli):
    done = cli(
        "annotate", "Lung cancer", "--source", "MSH", "--nested", "--model", senses.folder, "--format", "pubtator"
    )
    assert done.stdout.splitlines()[2:4] == ["1\t0\t11\tLung cancer\tDISO\tD6", "1\t5\t11\tcancer\tDISO\tD7"]


@given(
    st.lists(st.sampled_from(["skin", "HTN", "MS", "kidney cyst", "hepatitis B or C", "no", ".", "<br>"]), max_size=7)
)
def test_disambiguate_agrees_with_annotate(senses, words):
    text = " ".join(["Gout", *words])
    mentions = senses.annotate(pl.DataFrame({"text": [text]}))
    settled = senses.disambiguate(mentions.select("start", "end", text=pl.lit(text)))
    assert settled.select("concept", "negated").equals(mentions.select("concept", "negated"))


def test_a_model_finds_the_concepts_of_a_release_that_it_never_saw(senses, tmp_path):
    (tmp_path / "own.tsv").write_text("concept\tname\nK1\twhistling chest\nK2\tcold\nK3\tcold\nCD14\tHTN\n")
    text = "Gout, a whistling chest and HTN after a cold."
    mentions = found(senses, text, release=tmp_path / "own.tsv", min_confidence=0)
    assert mentions[:2] == [("whistling chest", "K1"), ("HTN", "CD14")]
    assert [text for text, _ in mentions[2:]] == ["cold"]
