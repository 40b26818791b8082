"""What MLflow's pages say about the models, in Markdown."""

import json
from collections.abc import Mapping
from typing import Any

from atomsense.runtime.kinds import GROUPS_MODEL, SENSES_MODEL

PURPOSES = {
    GROUPS_MODEL: "Gives a new term its semantic group and type, and suggests the concept that it joins.",
    SENSES_MODEL: "Finds concepts in text, picks the sense of each ambiguous word, and flags what is not affirmed.",
}
EXAMPLES = {
    GROUPS_MODEL: [{"name": "tirzepatide", "source": "MSH"}],
    SENSES_MODEL: [{"text": "She has a cold, but no fever."}],
}
COLUMNS = {
    GROUPS_MODEL: "Send `name`, and optionally `source`, `source_concept` and `hierarchy`.",
    SENSES_MODEL: "Send `text` to annotate it. Add `start`, `end` and optionally `candidates` to disambiguate a span.",
}
COMMANDS = {GROUPS_MODEL: "predict tirzepatide", SENSES_MODEL: 'annotate "She has a cold, but no fever."'}


def of_model(model: str) -> str:
    aliases = "`@champion` answers, and `@challenger` is the newest. `atomsense promote` runs the gates between them."
    return f"{PURPOSES[model]} {aliases}\n\n{_calls(model, f'models:/{model}@champion')}"


def of_version(model: str, release: str, uri: str) -> str:
    """Lines of `figures` are added at its end."""
    return f"{PURPOSES[model]} Trained on {release}.\n\n{_calls(model, uri)}\n"


def figures(what: str, found: Mapping[str, Any], link: str) -> str:
    error = found["calibration_error"]
    calibration = "" if error is None else f", calibration error {error:.4f}"
    return f"- {what}: {found['accuracy']:.2%} right{calibration} ([run]({link}))"


def _calls(model: str, uri: str) -> str:
    rows = json.dumps(EXAMPLES[model])
    calls = f'atomsense {COMMANDS[model]} --model {uri}\nmlflow.pyfunc.load_model("{uri}").predict({rows})'
    return f"{COLUMNS[model]} In a shell, or in Python:\n```\n{calls}\n```"
