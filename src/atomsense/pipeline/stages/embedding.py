"""Each release's name encoder, and its vectors under the pretrained encoders."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

from atomsense.groups.embedding import embed_release
from atomsense.learning.folds import names_without_holdout
from atomsense.pipeline.checks.suites import embedding_suites
from atomsense.pipeline.stages.checks import check
from atomsense.pipeline.stages.project import Project, leave_empty, outputs_of
from atomsense.pipeline.tracking.runs import TRAINING, tracked
from atomsense.runtime.storage import digest_of


def embed(project: Project, name: str) -> None:
    params = project.params
    release = project.release(name)
    described = {"release": name, "seed": params.seed, "names": asdict(params.names), "hash": release.digest}
    losses: dict[int, dict[str, float]] = {}
    # Training the name encoder keeps only one core busy.
    with ThreadPoolExecutor(1) as beside:
        names = beside.submit(names_without_holdout, release, params.sampling, params.names, losses.__setitem__)
        if params.groups.enabled:
            _embed_strings(project, name)
        else:
            leave_empty(*(output for output in outputs_of("embed", name) if output.parts[0] != "models"))
    names.result().save(project.name_encoder(name))
    with tracked(TRAINING, f"names {name}", described) as run:
        for step, loss in losses.items():
            run.metrics(loss, step)


def _embed_strings(project: Project, name: str) -> None:
    params = project.params
    previous = project.previous(name)
    out = project.embeddings(name)
    pretrained = project.transformer.parent
    after = project.embeddings(previous) if previous else None
    releases = project.release(name), project.predecessor(name)
    embed_release(*releases, params.for_groups, pretrained, after, out, params.cluster.address)
    check("embeddings", name, digest_of(out), embedding_suites(out))
