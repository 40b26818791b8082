# atomsense's docs/settings.md explains every setting.

# Each release names the one before it. A source is anything that `ingest` takes; those under data/open are built.
# `add: [my_terms.csv, reviewed.xlsx]` adds your own vocabularies and decisions to one.
releases:
  open2021: {source: data/open/open2021, previous: none}
  open2024: {source: data/open/open2024, previous: open2021}
  open2026: {source: data/open/open2026, previous: open2024}

# The paper's are cambridgeltl/SapBERT-from-PubMedBERT-fulltext and the path of a BioWordVec .bin file.
encoders:
  transformer: sentence-transformers/all-MiniLM-L6-v2
  words: open-medline
  max_tokens: 25

sample: 0.05 # 1 uses everything
seed: 0

filters:
  language: ENG
  max_source_age: 5
  inactive_sources: []
  active_sources: []
  hierarchy: informative # or second-top, the paper's rule

quality:
  min_labelled: 0.9
  max_drift: 0.05
  max_relabelled: 0.05
  max_lost_hierarchy: 0.3

groups:
  enabled: true
  baselines: true # the paper's methods

# The default model: the name encoder, the fused model of groups and types, and the ranker of `suggest`.
names:
  width: 128
  pairs: 1000000
  learning_rate: 0.3
  temperature: 0.15

fused:
  transformer_up_to: 100000
  most_folds: 5
  ngram_epochs: 4
  ranker: {hidden: 48, passes: 6, learning_rate: 0.01, weight_decay: 0.1}
  # Tuning starts from these four. With no trials, they are used as they stand.
  ngram_learning_rate: 0.2
  network_learning_rate: 0.004
  network_dropout: 0.5
  neighbours: 20

suggest:
  examples: 12000
  passes: 5
  # Tuning starts from these three.
  hidden: 48
  learning_rate: 0.01
  weight_decay: 0.1

tuning:
  fused_trials: 4
  suggest_trials: 4
  trials: 6 # of the paper's network

# The paper's methods.
waterfall:
  threshold: 0.95
  min_support: {source: 20, source_concept: 1, name: 1, trigram: 3, parenthesis: 5}
  order: [1, 2, 3, 4, 5, 6, 7]

network:
  recipe: tuned # or paper: a constant learning rate of 2e-5 for 100 epochs
  hidden: 2048
  dropout: 0.2
  context_dropout: 0.3
  epochs: 3
  # Tuning starts from these three.
  learning_rate: 0.002
  weight_decay: 0.05
  batch_size: 512

calibration:
  min_atoms: 200
  settle_by: disagreements

# Also scored on their own, with the hierarchy withheld.
slices:
  mesh: {source: MSH}
  mesh_descriptors: {source: MSH, code_prefix: D}

# Stages that run only when listed here: ablation, audit.
studies: []

senses:
  enabled: true
  baselines: true # the paper's methods
  corpus: open-medline # or unlabelled text: a file or folder of MEDLINE XML, JSON Lines or plain text
  max_documents: 200000
  annotations: null # labelled text to learn from: PubTator, or annotate's corrected table
  cues: null # a file of your own cues and section titles, for the flags
  preferred_source: MSH
  min_confidence: 0.5
  context: {width: 128, epochs: 2, learning_rate: 0.04}
  pagerank: {window: 2, depth: 1, relations: [PAR/CHD, RB/RN, SIB, RO]}
  # The folders of the licensed benchmarks, if you have them.
  msh_wsd: null
  nlm_wsd: null

# What `atomsense promote` requires.
gates:
  min_group_accuracy: 0.95
  min_sense_accuracy: 0.9
  min_type_accuracy: 0.6
  min_concept_accuracy: 0.6
  min_mention_accuracy: 0.6
  min_flag_accuracy: 0.8
  max_calibration_error: 0.03
  significance: 0.05
  min_drop: 0.005
  min_group_size: 100
  max_lost_atoms: 0.15
  max_lost_source: 0.45
  accepted_losses: {} # for a release that has really shrunk; the refusal gives the line to put here

# The address of a Ray cluster, such as auto, for embedding, tuning and `annotate`.
cluster:
  address: null
