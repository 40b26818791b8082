"""The word-sense study, on the whole newest release."""

import re
from functools import partial
from pathlib import Path

import polars as pl

from atomsense.formats.documents import Document, read_documents
from atomsense.formats.wsd import read_msh_wsd, read_nlm_wsd
from atomsense.opendata.abstracts import corpus_path
from atomsense.opendata.acronyms import acronym_instances
from atomsense.pipeline.stages.project import REPORTS, Project, anchored
from atomsense.release.tables import Release
from atomsense.runtime.kinds import SENSES_MODEL
from atomsense.runtime.progress import notice
from atomsense.runtime.storage import digest_of, file_digest, read_json, staged, write_json
from atomsense.senses.fit import fit
from atomsense.senses.index import Index
from atomsense.senses.methods import DEFAULT_METHOD
from atomsense.senses.settings import SenseSettings
from atomsense.senses.study import SenseStudy

STUDY = SenseStudy(Path())
MODEL, NAMES = Path("models/senses/model"), Path("models/names")
BENCHMARKS = Path("data/benchmarks.parquet")
RECEIPT = Path("models/senses/registered.json")
RESULTS = REPORTS / "senses"


def fit_senses(project: Project) -> None:
    settings, newest = project.params.senses, project.params.timeline[-1]
    fit(
        Release(Path("data/releases", newest)),
        settings,
        MODEL,
        corpus=_corpus(project),
        names=NAMES / newest,
        transformer=Path("models/encoder"),
        seed=project.params.seed,
        benchmarks=partial(_write_benchmarks, settings),
    )


def _write_benchmarks(settings: SenseSettings, index: Index, documents: list[Document]) -> set[str]:
    from atomsense.pipeline.checks.suites import benchmark_suite, graph_suite
    from atomsense.pipeline.stages.checks import check

    found = {"acronyms": acronym_instances(documents, index)}
    if settings.msh_wsd:
        found["MSH WSD"] = read_msh_wsd(Path(anchored(settings.msh_wsd)))
    if settings.nlm_wsd:
        found["NLM WSD"] = read_nlm_wsd(Path(anchored(settings.nlm_wsd)), index.concept_named)
    instances = pl.concat(rows.with_columns(benchmark=pl.lit(name)) for name, rows in found.items())
    check("senses", "benchmarks", index.manifest["digest"], [graph_suite(index), benchmark_suite(instances, index)])
    with staged(BENCHMARKS) as draft:
        instances.rechunk().write_parquet(draft)
    return set(instances["document"])


def concepts(project: Project) -> None:
    STUDY.build_index(project.study.release(project.study.newest), project.params.senses.preferred_source)


def benchmarks(project: Project) -> None:
    from atomsense.pipeline.checks.suites import benchmark_suite, graph_suite
    from atomsense.pipeline.stages.checks import check

    settings, index = project.params.senses, STUDY.index()
    found = {"acronyms": acronym_instances(read_documents(_corpus(project), by_line=True), index)}
    if settings.msh_wsd:
        found["MSH WSD"] = read_msh_wsd(Path(anchored(settings.msh_wsd)))
    if settings.nlm_wsd:
        found["NLM WSD"] = read_nlm_wsd(Path(anchored(settings.nlm_wsd)), index.concept_named)
    instances = pl.concat(rows.with_columns(benchmark=pl.lit(name)) for name, rows in found.items())
    suites = [graph_suite(index), benchmark_suite(instances, index)]
    check("senses", "benchmarks", digest_of(STUDY.parts["index"]), suites)
    with staged(BENCHMARKS) as draft:
        instances.rechunk().write_parquet(draft)


def learn_senses(project: Project) -> None:
    withheld = set(pl.read_parquet(BENCHMARKS)["document"])
    STUDY.learn(_corpus(project), project.params.senses.pagerank, project.params.seed, withheld)


def register_senses(project: Project) -> None:
    from atomsense.pipeline.promotion.dossier import Dossier
    from atomsense.pipeline.stages.dossiers import sense_dossier
    from atomsense.pipeline.stages.registration import register_model
    from atomsense.pipeline.tracking.registry import nominate

    facts = STUDY.facts(project.study.newest, project.params.senses.corpus)

    def dossier() -> Dossier:
        return sense_dossier(facts["release"], STUDY.index(), pl.read_parquet(BENCHMARKS), _corpus(project))

    nominate(register_model(SENSES_MODEL, STUDY.parts, facts, facts, dossier, RECEIPT))


def evaluate_senses(_: Project) -> None:
    from atomsense.api import load_senses
    from atomsense.pipeline.report.sense_tables import by_method, by_term, write_sense_tables
    from atomsense.pipeline.stages.registration import record_figures, registered_version
    from atomsense.pipeline.tracking.registry import uri_of
    from atomsense.senses.evaluation import answerable, answers

    facts, instances = read_json(RECEIPT), pl.read_parquet(BENCHMARKS)
    version = registered_version(SENSES_MODEL, facts)
    uri = uri_of(version)
    model = load_senses(uri)
    given, senses = (
        answers(model, instances),
        instances.select("benchmark", "term", sense="candidates").explode("sense"),
    )
    missing = senses.filter(~pl.col("sense").is_in(model.index.concepts["concept"].implode())).unique().sort(pl.all())
    terms = by_term(given, answerable(instances, model.index))
    methods = by_method(given, terms)
    write_sense_tables(methods, terms, missing, RESULTS / "tables")
    given.write_parquet(RESULTS / "answers.parquet")
    (RESULTS / "metrics").mkdir(exist_ok=True)
    notice(f"{given['instance'].n_unique():,} instances scored; the release lacks {len(missing):,} of their senses")
    if len(methods):
        described = {key: facts[key] for key in ("release", "corpus", "encoder", "settings", "seed", "hashes")}
        _publish(methods, terms, described | {"model": uri, "hashes.benchmarks": file_digest(BENCHMARKS)[:20]})
        for figures in methods.filter(part="reporting", method=DEFAULT_METHOD.value).head(1).to_dicts():
            record_figures(version, figures)


def _publish(methods: pl.DataFrame, terms: pl.DataFrame, described: dict[str, object]) -> None:
    """A run for each benchmark and method. The reporting part's figures go by their plain names."""
    from atomsense.pipeline.tracking.runs import SENSES, tracked

    for (benchmark, method), parts in methods.group_by("benchmark", "method", maintain_order=True):
        labels = {"benchmark": benchmark, "method": method}
        with tracked(SENSES, f"{benchmark}: {method}", described | labels) as run:
            run.table(terms.filter(**labels), "by_term.csv")
            run.files(RESULTS / "tables", "tables")
            for figures in parts.drop(*labels).to_dicts():
                if (part := figures.pop("part")) != "reporting":
                    run.metrics({part: figures})
                    continue
                run.metrics(figures)
                headline = {key: figures[key] for key in ("accuracy", "calibration_error") if figures[key] is not None}
                write_json(RESULTS / "metrics" / (re.sub(r"\W+", "_", f"{benchmark} {method}") + ".json"), headline)
                notice(f"{benchmark}, {method}: {figures['accuracy']:.1%}")


def _corpus(project: Project) -> Path:
    return corpus_path(anchored(project.params.senses.corpus))
