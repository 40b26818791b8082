"""Data Docs that open offline.

As built, the pages load scripts from CDNs and a logo that identifies the installation. They quote licensed
strings, so everything remote or executable is taken out, and a small style sheet stands in for it.
"""

from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

from bs4 import BeautifulSoup

from atomsense.runtime.storage import staged

PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body {{ font: 15px/1.5 system-ui, sans-serif; margin: 2rem auto; max-width: 60rem; padding: 0 1rem; }}
table {{ border-collapse: collapse; width: 100%; }}
th, td {{ border-bottom: 1px solid #ddd; padding: .3rem .6rem; text-align: left; vertical-align: top; }}
h5, h6 {{ font-size: 1.1rem; margin: 1.5rem 0 .3rem; }} p {{ margin: .2rem 0; }}
.text-success {{ color: #1a7f37; }} .text-danger {{ color: #cf222e; }} i {{ font-style: normal; }}
.fa-check-circle::before {{ content: "\\2714"; }} .fa-times::before {{ content: "\\2718"; }}
</style></head><body><h1>{title}</h1>{body}</body></html>
"""


def site_config(folder: str) -> Any:
    return {
        "class_name": "SiteBuilder",
        "show_how_to_buttons": False,
        "store_backend": {"class_name": "TupleFilesystemStoreBackend", "base_directory": folder},
        "site_index_builder": {"class_name": "DefaultSiteIndexBuilder"},
    }


def publish(site: Path, out: Path) -> None:
    """Write a page for each validation in a built site, and an index."""
    with staged(out) as folder:
        folder.mkdir()
        links = []
        for suite in sorted((site / "validations").iterdir()):
            (page,) = suite.rglob("*.html")
            soup = BeautifulSoup(page.read_text("utf-8"), "html.parser")
            for tag in soup.select("script, link, img, .collapse, [data-toggle=collapse], .ge-graph"):
                tag.decompose()
            for link in soup.select("a"):
                link.unwrap()
            body = "".join(map(str, soup.select(".ge-section")))
            (folder / f"{suite.name}.html").write_text(PAGE.format(title=escape(suite.name), body=body), "utf-8")
            links.append(f'<li><a href="{quote(suite.name)}.html">{escape(suite.name)}</a></li>')
        (folder / "index.html").write_text(PAGE.format(title="Data Docs", body=f"<ul>{''.join(links)}</ul>"), "utf-8")
