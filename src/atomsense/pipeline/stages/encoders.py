"""The pretrained encoders, pinned in the project."""

from pathlib import Path

from atomsense.encoders.pieces import save_pieces
from atomsense.encoders.transformer import save_encoder
from atomsense.groups.embedding import prepare_words
from atomsense.opendata.abstracts import corpus_path
from atomsense.pipeline.stages.project import Project, anchored, leave_empty


def encoders(project: Project) -> None:
    params = project.params
    words = project.transformer.with_name("words")
    save_encoder(anchored(params.encoders.transformer), params.encoders.max_tokens, project.transformer)
    save_pieces(project.transformer, project.transformer.with_name("pieces"))
    if not (params.groups.enabled and params.groups.baselines):
        return leave_empty(words)
    source = corpus_path(anchored(params.encoders.words))
    earliest = project.release(project.earliest)
    prepare_words(source, earliest, params.sampling, words, Path(params.encoders.words).name)
