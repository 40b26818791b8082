"""Each release's model of groups, types and concepts."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from atomsense.groups import fit as fitting
from atomsense.pipeline.stages.project import Project
from atomsense.pipeline.tracking.runs import TRAINING, tracked
from atomsense.runtime.storage import MANIFEST, digest_of, read_json

TUNED = Path("models/tuned.json")


def fit(project: Project, name: str) -> None:
    settings = project.params.for_groups.with_values(read_json(TUNED))
    previous = project.previous(name)
    earlier = (project.release(previous), project.model(previous)) if previous else None
    with tracked(TRAINING, f"fit {name}", described(project, name)) as run:
        fitting.fit(inputs_of(project, name), settings, project.model(name), earlier, run.metrics)
        facts = read_json(project.model(name) / MANIFEST)
        run.params(facts["settings"])
        run.metrics({"withheld": facts["validation"]})


def inputs_of(project: Project, name: str) -> fitting.Inputs:
    pretrained = project.transformer.parent
    return fitting.Inputs(name, project.release(name), pretrained, project.embeddings(name), project.name_encoder(name))


def described(project: Project, name: str) -> dict[str, Any]:
    parts = {"embeddings": project.embeddings(name), "names": project.name_encoder(name)}
    hashes = {"release": project.release(name).digest} | {part: digest_of(folder) for part, folder in parts.items()}
    return {"release": name, **asdict(project.params.sampling), "hashes": hashes}
