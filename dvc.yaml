# atomsense's docs/pipeline.md describes the stages. Settings belong in params.yaml.
stages:
  start:
    desc: Empty stand-ins for the predecessor of the first release
    cmd: atomsense stage start
    outs:
      - data/releases/none
      - data/embeddings/none
      - models/groups/none
      - models/fused/none
      - reports/studies/none

  opendata:
    foreach: ${releases}
    do:
      desc: Write an open release as RRF, if it is one
      cmd: atomsense stage opendata ${key}
      deps:
        - src/atomsense/opendata/labels.py
        - src/atomsense/opendata/merging.py
        - src/atomsense/opendata/releases.py
        - src/atomsense/opendata/type_rules.tsv
        - src/atomsense/opendata/vocabularies.py
      params:
        - releases.${key}.source
      outs:
        - data/open/${key}

  ingest:
    foreach: ${releases}
    do:
      cmd: atomsense stage ingest ${key}
      deps:
        - ${item.source}
        - src/atomsense/formats/packing.py
        - src/atomsense/formats/rrf.py
        - src/atomsense/release
      params: [filters, seed]
      outs:
        - data/releases/${key}

  validate:
    foreach: ${releases}
    do:
      cmd: atomsense stage validate ${key}
      deps:
        - data/releases/${key}
        - data/releases/${item.previous}
        - src/atomsense/pipeline/checks
      params: [quality]
      outs:
        - reports/checks/releases/${key}.json
        - reports/data_docs/releases/${key}

  endpoints:
    desc: Wait for every check, then point at the first and last release, since this file cannot index a list
    cmd: atomsense stage endpoints
    deps:
      - data/releases
      - reports/checks/releases
    params: [releases]
    outs:
      - data/earliest/release.json
      - data/newest/release.json

  words:
    cmd: atomsense stage words
    deps:
      - data/earliest/release.json
      - src/atomsense/encoders/word_files.py
      - src/atomsense/encoders/word_training.py
      - src/atomsense/encoders/words.py
    params: [encoders.words, sample, seed]
    outs:
      - models/words

  encoder:
    cmd: atomsense stage encoder
    deps:
      - src/atomsense/encoders/transformer.py
    params: [encoders.transformer, encoders.max_tokens]
    outs:
      - models/encoder

  embed:
    foreach: ${releases}
    do:
      cmd: atomsense stage embed ${key}
      deps:
        - reports/checks/releases/${key}.json
        - data/releases/${key}
        - data/releases/${item.previous}
        - data/embeddings/${item.previous}
        - models/words
        - models/encoder
        - src/atomsense/learning/splits.py
        - src/atomsense/learning/terms.py
      params: [sample, seed]
      outs:
        - data/embeddings/${key}
        - reports/checks/embeddings/${key}.json
        - reports/data_docs/embeddings/${key}

  earliest-embeddings:
    desc: Point at the first embeddings, so that adding a release does not tune again
    cmd: atomsense stage earliest-embeddings
    deps:
      - data/embeddings
    params: [releases]
    outs:
      - data/earliest/embeddings.json

  tune:
    cmd: atomsense stage tune
    deps:
      - data/earliest/release.json
      - data/earliest/embeddings.json
      - src/atomsense/groups/paper/network.py
      - src/atomsense/groups/tuning.py
    params: [network, tuning, sample, seed]
    outs:
      - models/tuned.json

  waterfall:
    foreach: ${releases}
    do:
      cmd: atomsense stage waterfall ${key}
      deps:
        - data/earliest/release.json
        - data/releases/${key}
        - src/atomsense/groups/counts.py
        - src/atomsense/learning/splits.py
        - src/atomsense/groups/spelling.py
        - src/atomsense/learning/terms.py
        - src/atomsense/groups/paper/waterfall.py
      params: [waterfall, seed]
      outs:
        - models/groups/${key}/waterfall

  network:
    foreach: ${releases}
    do:
      cmd: atomsense stage network ${key}
      deps:
        - data/releases/${key}
        - data/embeddings/${key}
        - models/tuned.json
        - src/atomsense/groups/paper/classifier.py
        - src/atomsense/groups/paper/network.py
      params: [network, sample, seed]
      outs:
        - models/groups/${key}/network

  calibrate:
    foreach: ${releases}
    do:
      cmd: atomsense stage calibrate ${key}
      deps:
        - data/releases/${key}
        - data/embeddings/${key}
        - models/groups/${key}/waterfall
        - models/groups/${key}/network
        - models/groups/${item.previous}
        - src/atomsense/groups
      params: [calibration, sample, seed]
      outs:
        - models/groups/${key}/calibration
        - models/groups/${key}/validation.parquet

  fuse:
    foreach: ${releases}
    do:
      cmd: atomsense stage fuse ${key}
      deps:
        - data/releases/${key}
        - data/embeddings/${key}
        - models/groups/${item.previous}
        - models/fused/${item.previous}
        - src/atomsense/groups
      params: [sample, seed]
      outs:
        - models/fused/${key}

  scorer:
    foreach: ${releases}
    do:
      desc: Learn which existing concept a new atom joins
      cmd: atomsense stage scorer ${key}
      deps:
        - data/releases/${key}
        - data/embeddings/${key}
        - models/fused/${key}
        - src/atomsense/concepts
      params: [sample, seed]
      outs:
        - models/scorers/${key}

  register:
    desc: Add what the registry lacks. DVC cannot see the registry, so this always looks
    cmd: atomsense stage register
    always_changed: true
    deps:
      - models/groups
      - models/fused
      - models/scorers
      - reports/checks/embeddings
    params: [releases]
    outs:
      - models/registered

  evaluate:
    foreach: ${releases}
    do:
      desc: Test the predecessor's registered model on this release's new atoms
      cmd: atomsense stage evaluate ${key}
      deps:
        - models/registered/${item.previous}.json
        - data/releases/${key}
        - data/embeddings/${key}
        - src/atomsense/groups
        - src/atomsense/pipeline/report
      params: [slices, quality.max_drift, sample, seed]
      outs:
        - reports/pairs/${key}

  evaluate-suggest:
    foreach: ${releases}
    do:
      cmd: atomsense stage evaluate-suggest ${key}
      deps:
        - models/registered/${item.previous}.json
        - reports/pairs/${key}
        - src/atomsense/concepts
      outs:
        - reports/suggestions/${key}

  study:
    foreach: ${studies}
    do:
      cmd: atomsense stage study ${item}
      deps:
        - data/newest/release.json
        - models/fused
        - src/atomsense/groups
      params: [slices, sample, seed]
      outs:
        - reports/studies/${item}

  report:
    cmd: atomsense stage report
    deps:
      - reports/pairs
      - models/registered
      - src/atomsense/pipeline/report
    params: [releases, slices]
    outs:
      - reports/tables
      - reports/plots
    metrics:
      - reports/metrics

  concepts:
    desc: The newest release's names and relations, for word senses
    cmd: atomsense stage concepts
    deps:
      - data/newest/release.json
      - src/atomsense/senses/concepts.py
      - src/atomsense/senses/graph.py
      - src/atomsense/senses/tagger/lexicon.py
      - src/atomsense/senses/tagger/tokens.py
    params: [senses.preferred_source]
    outs:
      - models/senses/index

  benchmarks:
    cmd: atomsense stage benchmarks
    deps:
      - models/senses/index
      - src/atomsense/formats/wsd.py
      - src/atomsense/opendata/acronyms.py
      - src/atomsense/senses/tagger/tagger.py
    params: [senses.corpus, senses.msh_wsd, senses.nlm_wsd]
    outs:
      - data/benchmarks.parquet
      - reports/checks/senses/benchmarks.json
      - reports/data_docs/senses/benchmarks

  learn-senses:
    cmd: atomsense stage learn-senses
    deps:
      - data/benchmarks.parquet
      - models/senses/index
      - models/encoder
      - src/atomsense/senses
    params: [senses.corpus, senses.pagerank, seed]
    outs:
      - models/senses/learnt

  register-senses:
    cmd: atomsense stage register-senses
    always_changed: true
    deps:
      - models/senses/index
      - models/senses/learnt
      - models/encoder
      - data/benchmarks.parquet
    outs:
      - models/senses/registered.json

  evaluate-senses:
    cmd: atomsense stage evaluate-senses
    deps:
      - models/senses/registered.json
      - data/benchmarks.parquet
      - src/atomsense/senses
      - src/atomsense/pipeline/report/sense_tables.py
    outs:
      - reports/senses/answers.parquet
      - reports/senses/tables
    metrics:
      - reports/senses/metrics

  release-report:
    cmd: atomsense stage release-report
    deps:
      - models/registered
      - models/senses/registered.json
      - reports/checks
      - reports/pairs
      - reports/senses/tables
      - reports/studies
      - reports/suggestions
      - src/atomsense/pipeline/promotion
      - src/atomsense/pipeline/report
    params: [releases, slices, studies, gates]
    outs:
      - reports/release.html

plots:
  - Network accuracy by delta:
      x: delta
      y: {reports/plots/delta.csv: accuracy}
  - Waterfall coverage by step:
      template: bar_horizontal
      x: coverage
      y: {reports/plots/steps.csv: step}
  - Waterfall accuracy by step:
      template: bar_horizontal
      x: accuracy
      y: {reports/plots/steps.csv: step}
  - reports/plots/confusion.png
