"""HTML pages that need nothing else. Whatever is put into a template stays text."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from atomsense.pipeline.report.words import spelt
from atomsense.runtime.staging import staged

NOTHING = "\u2013"


def write(page: Path, template: str, **values: Any) -> None:
    with staged(page) as draft:
        draft.write_text(environment().get_template(template).render(values), "utf-8")


@cache
def environment() -> Environment:
    found = Environment(
        loader=PackageLoader("atomsense.pipeline.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    found.filters["percent"] = lambda value, digits=1: NOTHING if value is None else f"{value:.{digits}%}"
    found.filters["decimals"] = lambda value, digits=3: NOTHING if value is None else f"{value:.{digits}f}"
    found.filters["spelt"] = spelt
    found.filters["with_code"] = lambda text: Markup(re.sub("`(.+?)`", r"<code>\1</code>", escape(text)))
    found.filters["count"] = "{:,}".format
    return found
