"""Each release's name encoder, and its vectors under the pretrained encoders."""

from dataclasses import asdict

from atomsense.groups.embedding import embed_release
from atomsense.learning.folds import names_without_holdout
from atomsense.pipeline.checks.suites import embedding_suites
from atomsense.pipeline.stages.checks import check
from atomsense.pipeline.stages.project import Project, leave_empty, outputs_of
from atomsense.pipeline.tracking.runs import TRAINING, tracked
from atomsense.runtime.storage import digest_of


def embed(project: Project, name: str) -> None:
    params, release, previous = project.params, project.release(name), project.previous(name)
    described = {"release": name, "seed": params.seed, "names": asdict(params.names), "hash": release.digest}
    with tracked(TRAINING, f"names {name}", described) as run:
        names = names_without_holdout(
            release, params.sampling, params.names, lambda step, loss: run.metrics(loss, step)
        )
        names.save(project.name_encoder(name))
    if not params.groups.enabled:
        return leave_empty(*(output for output in outputs_of("embed", name) if not output.exists()))
    out, after = project.embeddings(name), project.embeddings(previous) if previous else None
    pretrained, cluster = project.transformer.parent, params.cluster.address
    embed_release(release, project.predecessor(name), params.for_groups, pretrained, after, out, cluster)
    check("embeddings", name, digest_of(out), embedding_suites(out))
