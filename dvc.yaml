# atomsense's docs/pipeline.md describes the stages. Settings belong in params.yaml.
# Each stage depends on its file in data/plan, which holds its settings and a hash of its code.
stages:
  plan:
    desc: Write down each stage's settings and code, and the empty predecessor of the first release
    cmd: atomsense stage plan
    always_changed: true
    params:
      - params.yaml:
    outs:
      - data/plan
      - data/embeddings/none
      - models/groups/none

  opendata:
    foreach: ${releases}
    do:
      desc: Write an open release as RRF, if it is one
      cmd: atomsense stage opendata ${key}
      deps:
        - data/plan/opendata/${key}.json
      outs:
        - data/open/${key}

  ingest:
    foreach: ${releases}
    do:
      cmd: atomsense stage ingest ${key}
      deps:
        - data/plan/ingest/${key}.json
        - ${item.source}
      outs:
        - data/releases/${key}

  validate:
    desc: Check every release before anything is trained
    cmd: atomsense stage validate
    deps:
      - data/plan/validate.json
      - data/releases
    outs:
      - reports/checks/releases
      - reports/data_docs/releases
      - data/earliest.json
      - data/newest.json

  encoders:
    desc: Copy the transformer, and train or convert the word vectors
    cmd: atomsense stage encoders
    deps:
      - data/plan/encoders.json
      - data/earliest.json
    outs:
      - models/encoder
      - models/pieces
      - models/words

  embed:
    foreach: ${releases}
    do:
      desc: Train the name encoder, and embed the strings that no earlier release has
      cmd: atomsense stage embed ${key}
      deps:
        - data/plan/embed.json
        - data/releases/${key}
        - data/embeddings/${item.previous}
        - models/encoder
        - models/words
      outs:
        - models/names/${key}
        - data/embeddings/${key}
        - reports/checks/embeddings/${key}.json
        - reports/data_docs/embeddings/${key}

  tune:
    cmd: atomsense stage tune
    deps:
      - data/plan/tune.json
      - data/earliest.json
      - data/embeddings
      - models/names
    outs:
      - models/tuned.json

  fit:
    foreach: ${releases}
    do:
      desc: The model of groups, types and concepts
      cmd: atomsense stage fit ${key}
      deps:
        - data/plan/fit.json
        - data/releases/${key}
        - data/embeddings/${key}
        - models/names/${key}
        - models/pieces
        - models/tuned.json
        - models/groups/${item.previous}
      outs:
        - models/groups/${key}

  fit-senses:
    desc: The sense model of the newest release, and its benchmarks
    cmd: atomsense stage fit-senses
    deps:
      - data/plan/fit-senses.json
      - data/newest.json
      - models/names
      - models/encoder
    outs:
      - models/senses/model
      - data/benchmarks.parquet
      - data/mention_cases.parquet
      - reports/checks/senses/benchmarks.json
      - reports/data_docs/senses/benchmarks

  register:
    desc: Add what the registry lacks. DVC cannot see the registry, so this always looks
    cmd: atomsense stage register
    always_changed: true
    deps:
      - models/groups
      - models/senses/model
      - data/benchmarks.parquet
      - data/mention_cases.parquet
      - reports/checks
    outs:
      - models/registered
      - reports/aliases.json

  evaluate:
    foreach: ${releases}
    do:
      desc: Test the predecessor's registered model on this release's new atoms
      cmd: atomsense stage evaluate ${key}
      deps:
        - data/plan/evaluate.json
        - models/registered/${item.previous}.json
        - data/releases/${key}
        - data/embeddings/${key}
      outs:
        - reports/pairs/${key}
        - reports/suggestions/${key}

  evaluate-senses:
    cmd: atomsense stage evaluate-senses
    deps:
      - data/plan/evaluate-senses.json
      - models/registered/senses.json
      - data/benchmarks.parquet
      - data/mention_cases.parquet
    outs:
      - reports/senses/answers.parquet
      - reports/senses/tables
    metrics:
      - reports/senses/metrics

  studies:
    desc: Those that params.yaml asks for
    cmd: atomsense stage studies
    deps:
      - data/plan/studies.json
      - data/newest.json
      - data/embeddings
      - models/names
    outs:
      - reports/studies

  report:
    cmd: atomsense stage report
    deps:
      - data/plan/report.json
      - models/registered
      - reports/aliases.json
      - reports/checks
      - reports/pairs
      - reports/suggestions
      - reports/senses/tables
      - reports/studies
    outs:
      - reports/tables
      - reports/plots
      # A promotion and a failed check rewrite these two.
      - reports/release.html:
          cache: false
      - reports/data_docs/index.html:
          cache: false
    metrics:
      - reports/metrics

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
