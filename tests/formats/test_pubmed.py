"""MEDLINE XML, and samples of a corpus."""

import gzip
import io

import pytest

from atomsense.formats import medline
from atomsense.formats.corpus import sample_documents
from atomsense.formats.document import Document
from atomsense.formats.documents import read_documents


def article(pmid, abstract="Old.", version=1, more=""):
    abstract = abstract and f"<Abstract><AbstractText>{abstract}</AbstractText></Abstract>"
    return (
        f'<PubmedArticle>\n<MedlineCitation Status="MEDLINE">\n<PMID Version="{version}">{pmid}</PMID>'
        f"<Article><ArticleTitle>T.</ArticleTitle>{abstract}</Article>{more}</MedlineCitation></PubmedArticle>\n"
    )


def deletion(*pmids):
    return "<DeleteCitation>" + "".join(f'<PMID Version="1">{pmid}</PMID>' for pmid in pmids) + "</DeleteCitation>"


def write(path, *records):
    path.write_bytes(gzip.compress(f"<PubmedArticleSet>{''.join(records)}</PubmedArticleSet>".encode()))
    return path


def test_books_headings_and_exponents(tmp_path):
    book = "<PubmedBookArticle><BookDocument><PMID>1</PMID><Book><BookTitle>Ague</BookTitle></Book>"
    book += "<Abstract><AbstractText>Chills.</AbstractText></Abstract></BookDocument></PubmedBookArticle>"
    indexing = '<ChemicalList><Chemical><NameOfSubstance UI="C3">x</NameOfSubstance></Chemical></ChemicalList>'
    indexing += '<MeshHeadingList><MeshHeading><DescriptorName UI="D1">y</DescriptorName>'
    indexing += '<QualifierName UI="Q2">z</QualifierName></MeshHeading></MeshHeadingList>'
    others = '<OtherAbstract Language="fre"><AbstractText>Toux.</AbstractText></OtherAbstract>'
    others += "<OtherAbstract><AbstractText>Cough.</AbstractText></OtherAbstract>"
    marked = "10<sup>3</sup> or 10<sup>-<i>5</i></sup> Ca<sup>2+</sup> in H<sub>2</sub>O, 2<sup>nd</sup>"
    path = write(tmp_path / "a.xml.gz", book, article(2, marked, more=indexing), article(3, "", more=others))
    assert list(read_documents(path)) == [
        Document("1", "Ague Chills.", (), 4),
        Document("2", "T. 10^3 or 10^-5 Ca2+ in H2O, 2nd", ("D1", "C3"), 2),
        Document("3", "T. Cough.", (), 2),
    ]


def test_only_the_newest_versions_that_are_not_deleted(tmp_path):
    write(tmp_path / "n1.xml.gz", *map(article, (1, 2, 3, 4)), article(5, "Second.", version=2))
    write(tmp_path / "n2.xml.gz", article(2, "New."), article(5), deletion(3))
    write(tmp_path / "n3.xml.gz", deletion(4, 5, 99))
    found = {document.id: document.text for document in sample_documents(tmp_path, 10)}
    assert found == {"1": "T. Old.", "2": "T. New.", "5": "T. Second."}


def test_a_sample_spans_the_whole_and_prefers_abstracts(tmp_path):
    for file in range(4):
        pmids = range(file * 500, file * 500 + 500)
        write(tmp_path / f"n{file}.xml.gz", *(article(pmid, "Old." * (pmid % 2)) for pmid in pmids))
    write(tmp_path / "n4.xml.gz", *(article(pmid, "New.") for pmid in range(1, 2000, 4)), deletion(*range(3, 200, 4)))
    small, large, other = (sample_documents(tmp_path, *options) for options in ((100,), (900,), (100, 1)))
    assert (len(small), len(large)) == (100, 900)
    assert set(small) < set(large)
    assert len(set(small) & set(other)) < 30
    assert all(10 < sum(int(document.id) // 500 == file for document in small) < 40 for file in range(4))
    for document in large:
        assert document.text == {1: "T. New.", 3: "T. Old."}[int(document.id) % 4]
        assert int(document.id) not in range(3, 200, 4)


def test_other_corpora_are_sampled_too_and_repeated_ids_are_no_versions(tmp_path):
    (tmp_path / "a.txt").write_text("".join(f"line {number}\n" for number in range(1_000)))
    numbers = [int(document.text.split()[1]) for document in sample_documents(tmp_path / "a.txt", 50)]
    assert (len(numbers), numbers) == (50, sorted(numbers))
    assert 350 < sum(numbers) / 50 < 650
    (tmp_path / "b.csv").write_text("id,text\np1,Monday\np1,Tuesday\n")
    assert [document.text for document in sample_documents(tmp_path / "b.csv", 50)] == ["Monday", "Tuesday"]


@pytest.mark.parametrize("block", [7, 333, 1 << 20])
def test_leaving_articles_out_never_loses_a_wanted_one(monkeypatch, block):
    monkeypatch.setattr(medline, "BLOCK_BYTES", block)
    xml = f"<PubmedArticleSet>{''.join(map(article, range(30)))}{deletion(1)}</PubmedArticleSet>".encode()
    records = list(medline.read_records(io.BytesIO(xml), lambda pmid: int(pmid) % 3 == 0))
    assert records.pop() == medline.Deletion("1", 1)
    assert [int(record.pmid) for record in records if int(record.pmid) % 3 == 0] == list(range(0, 30, 3))
    assert len(records) == 10 or block < len(xml)
