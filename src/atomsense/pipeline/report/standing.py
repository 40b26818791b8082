"""The parts of the release report that a promotion or a rollback changes, and that it rewrites in place."""

import re
from typing import Any

from atomsense.pipeline.promotion.verdict import Verdict
from atomsense.pipeline.report import pages
from atomsense.pipeline.tracking import registry
from atomsense.pipeline.tracking.places import CHAMPION
from atomsense.runtime.locations import project_root
from atomsense.runtime.staging import staged

PAGE = "reports/release.html"


def standing(model: str, number: int, ready: bool, causes: list[str]) -> dict[str, Any]:
    """Where a version stands now. `ready` is what the gates said, and `causes` why they refused."""
    champion = registry.aliases(model).get(CHAMPION)
    tags = registry.version(model, number).tags
    return {
        "model": model,
        "number": number,
        "ready": ready,
        "causes": causes,
        "champion": champion and int(champion),
        "forced_because": tags.get("force_reason") if tags.get("verdict") == "forced" else None,
        "rolled_back": "rolled_back" in tags,
    }


def follow(model: str, judged: tuple[int, Verdict] | None = None) -> None:
    """Bring the project's page up to date. `judged` is a version's number, with the verdict that it has just got."""
    root = project_root()
    if root is None or not (root / PAGE).is_file():
        return
    page = (root / PAGE).read_text("utf-8")
    shown = re.search(rf"<!--standing {model} (\d+) (ready|refused)-->", page)
    if shown is None or not any(version.version in (shown[1], int(shown[1])) for version in registry.versions(model)):
        return
    number = int(shown[1])
    macros = vars(pages.environment().get_template("verdict.html").module)
    if judged and judged[0] == number:
        verdict = judged[1]
        page = _replaced(page, "gates", model, macros["gates"](verdict))
        now = standing(model, number, verdict.passed, verdict.advice)
    else:
        now = standing(model, number, shown[2] == "ready", [])
    with staged(root / PAGE) as draft:
        draft.write_text(_replaced(page, "standing", model, macros["standing"](now)), "utf-8")


def _replaced(page: str, part: str, model: str, markup: str) -> str:
    return re.sub(rf"<!--{part} {model}\b.*?<!--end-->", lambda _: str(markup).strip(), page, count=1, flags=re.DOTALL)
