import os
import shutil

import polars as pl
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from atomsense.assertions import FLAGS
from atomsense.formats.documents import Document
from atomsense.senses.display.highlights import highlighted

TEXT = "No chest pain. <i>Gout</i> & a_word_that_is_far_too_long_for_the_screen_of_any_phone_that_is_sold_today"
NAME = '"><script>alert(1)</script>'


def mention(start, end, text=TEXT, **changes):
    row = {"number": 0, "start": start, "end": end, "text": text[start:end], "concept": f"C{start}-{end}", "name": NAME}
    return row | {"group": "DISO", "confidence": 0.9, "code": None} | dict.fromkeys(FLAGS, False) | changes


MENTIONS = [mention(18, 22, confidence=0.5), mention(3, 8, group="ANAT"), mention(3, 13, negated=True, code="R07.9")]


def page_of(*batches):
    return "".join(highlighted(([Document(NAME, text)], pl.DataFrame(rows)) for text, rows in batches))


def test_the_page_has_the_marks_their_flags_and_a_table():
    page = BeautifulSoup(page_of((TEXT, MENTIONS)), "html.parser")
    assert (page.h2.get_text(), page.select_one("article p").get_text()) == (NAME, TEXT)
    assert not page.select("script, i")
    assert page.select_one("mark.negated > mark.ANAT").get_text() == "chest"
    assert [mark.get_text() for mark in page.select("mark.unsure")] == ["Gout"]
    assert [[cell.get_text() for cell in row] for row in page.select("tbody tr")] == [
        ["no chest pain", NAME, "C3-13", "R07.9", "DISO", "0.90"],
        ["chest", NAME, "C3-8", "", "ANAT", "0.90"],
        ["Gout", NAME, "C18-22", "", "DISO", "0.50"],
    ]


def test_each_row_links_to_its_own_mark_across_batches():
    page = BeautifulSoup(page_of((TEXT, MENTIONS), ("Acne", [mention(0, 4, "Acne", group=None)])), "html.parser")
    targets = [page.select_one(link["href"]).get_text() for link in page.select("td a")]
    assert targets == ["chest pain", "chest", "Gout", "Acne"]


@given(st.sets(st.tuples(st.integers(0, 25), st.integers(1, 8)), min_size=1, max_size=6))
def test_marks_cover_their_words_however_mentions_overlap(places):
    rows = [mention(start, start + length) for start, length in places]
    page = BeautifulSoup(page_of((TEXT, rows)), "html.parser")
    assert page.select_one("article p").get_text() == TEXT
    for row in rows:
        pieces = [mark for mark in page.select("mark") if f"({row['concept']})" in mark["aria-description"]]
        assert "".join(piece.get_text() for piece in pieces) == row["text"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromedriver"), reason="needs Chromium and chromedriver on PATH")
def test_the_page_by_keyboard_and_on_a_phone(tmp_path):
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in [*flags.split(), "disable-sync", *["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    (tmp_path / "page.html").write_text(page_of((TEXT, MENTIONS)), encoding="utf-8")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:

        def shown(selector):
            return [found.text for found in browser.find_elements("css selector", selector) if found.is_displayed()]

        def press(*keys):
            webdriver.ActionChains(browser).send_keys(*keys).perform()

        phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": True}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        browser.get((tmp_path / "page.html").as_uri())
        assert shown(".groups li") == ["ANAT: Anatomy", "DISO: Disorders"]
        press("\t", " ", "\t")  # tick the box, and go to the first mention
        about = browser.execute_script("return getComputedStyle(document.activeElement.firstChild, '::before').content")
        assert "(C3-13), confidence 0.90, negated" in about
        press("\t", "\t", "\t", "\n")  # open the table
        assert shown("td a") == ["chest", "Gout"]
        assert browser.execute_script("return document.documentElement.scrollWidth") == 360
        assert browser.get_log("browser") == []
