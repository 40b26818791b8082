"""The word-sense model of the newest release, and its benchmarks."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from atomsense.formats.document import Document
from atomsense.formats.wsd import read_msh_wsd, read_nlm_wsd
from atomsense.opendata.abstracts import corpus_path
from atomsense.opendata.acronyms import acronym_instances
from atomsense.pipeline.stages.project import REPORTS, Project, anchored
from atomsense.runtime.kinds import SENSES_MODEL
from atomsense.runtime.progress import notice
from atomsense.runtime.staging import staged
from atomsense.runtime.storage import file_digest, read_json, write_json
from atomsense.senses.evaluation import answerable, answers, variant
from atomsense.senses.fit import fit
from atomsense.senses.index import Index
from atomsense.senses.methods import SUBSETS, Method
from atomsense.senses.model import SenseModel
from atomsense.senses.settings import SenseSettings

MODEL = Path("models/senses/model")
BENCHMARKS = Path("data/benchmarks.parquet")
MENTION_CASES = Path("data/mention_cases.parquet")
RESULTS = REPORTS / "senses"
BULK = 500  # instances, from which torch repays its start


def fit_senses(project: Project) -> None:
    settings = project.params.senses
    cases = fit(
        project.release(project.newest),
        replace(
            settings,
            annotations=settings.annotations and anchored(settings.annotations),
            cues=settings.cues and anchored(settings.cues),
        ),
        MODEL,
        corpus=corpus_path(anchored(settings.corpus)),
        names=project.name_encoder(project.newest),
        transformer=project.transformer,
        seed=project.params.seed,
        benchmarks=partial(_write_benchmarks, settings),
    )
    with staged(MENTION_CASES) as draft:
        cases.rechunk().write_parquet(draft)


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


def evaluate_senses(project: Project) -> None:
    from atomsense.pipeline.loading import locate
    from atomsense.pipeline.report.sense_tables import by_method, by_term, write_sense_tables
    from atomsense.pipeline.stages.registration import SENSES_RECEIPT, registered
    from atomsense.pipeline.tracking.registry import uri_of

    facts = read_json(SENSES_RECEIPT)
    instances = pl.read_parquet(BENCHMARKS)
    uri = uri_of(registered(SENSES_MODEL, SENSES_RECEIPT))
    model = SenseModel(locate(uri, SENSES_MODEL), in_bulk=len(instances) > BULK)
    given = answers(model, instances, project.params.senses.baselines)
    senses = instances.select("benchmark", "term", sense="candidates").explode("sense")
    missing = senses.filter(~pl.col("sense").is_in(model.index.concepts["concept"].implode())).unique().sort(pl.all())
    terms = by_term(given, answerable(instances, model.index))
    methods = by_method(given, terms)
    write_sense_tables(methods, terms, missing, RESULTS / "tables")
    given.write_parquet(RESULTS / "answers.parquet")
    (RESULTS / "metrics").mkdir(exist_ok=True)
    notice(f"{given['instance'].n_unique():,} instances scored; the release lacks {len(missing):,} of their senses")
    if len(methods):
        _publish(methods, terms, facts | {"model": uri, "benchmarks": file_digest(BENCHMARKS)[:20]})


def _publish(methods: pl.DataFrame, terms: pl.DataFrame, facts: dict[str, Any]) -> None:
    """A run for each benchmark and method. The reporting part's figures go by their plain names."""
    from atomsense.pipeline.tracking.runs import SENSES, tracked

    for (benchmark, method), parts in methods.group_by("benchmark", "method", maintain_order=True):
        labels = {"benchmark": benchmark, "method": method}
        name = re.sub(r"^pagerank (.*)", r"\1 pagerank", method)  # names are cut off, so they must differ early
        with tracked(SENSES, f"{name}: {benchmark}", labels | run_settings(method, facts)) as run:
            if method == best_subset(methods.filter(benchmark=benchmark)):
                run.tag(best="subset")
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


def best_subset(methods: pl.DataFrame) -> str | None:
    """The single relation subset that does best on a benchmark's reporting part, as the paper compares them."""
    single = methods.filter(pl.col("method").is_in([variant([subset]) for subset in SUBSETS]), part="reporting")
    return single.sort("accuracy", descending=True, maintain_order=True)["method"].first()  # type: ignore[return-value]


def run_settings(method: str, facts: dict[str, Any]) -> dict[str, Any]:
    """Those of a model's facts that bear on one method's figures."""
    family, _, relations = method.partition(" ")
    graph = {key: facts["settings"]["pagerank"][key] for key in ("window", "depth")}
    corpus = {key: facts[key] for key in ("corpus", "documents")}
    own = {
        Method.COMBINED: corpus
        | {key: facts[key] for key in ("encoder", "seed")}
        | {"context": facts["settings"]["context"]},
        Method.PAGERANK: graph | {"relations": relations},
        Method.AUTO_SUBSET: graph | corpus,
        Method.PERSONALISED: {},
        Method.PROFILES: corpus,
        Method.ENCODER: {"encoder": facts["encoder"]},
        "oracle": graph,
    }
    hashes = {"release": facts["hashes"]["release"], "benchmarks": facts["benchmarks"]}
    shared = {"release": facts["release"], "hashes": hashes}
    return shared | own[family] | {"model": facts["model"]} if family in own else shared
