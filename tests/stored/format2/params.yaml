# atomsense's docs/settings.md explains every setting.

# Each release names the one before it. A source is an RRF folder or archive; those under data/open are built.
releases:
  open2020: {source: data/open/open2020, previous: none}
  open2021: {source: data/open/open2021, previous: open2020}
  open2024: {source: data/open/open2024, previous: open2021}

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

quality:
  min_labelled: 0.9
  max_drift: 0.05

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
  # Tuning starts from these three. With no trials, they are used as they stand.
  learning_rate: 0.002
  weight_decay: 0.05
  batch_size: 512

tuning:
  trials: 6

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
  corpus: open-medline # or unlabelled text: a file or folder of MEDLINE XML, JSON Lines or plain text
  preferred_source: MSH
  pagerank: {window: 2, depth: 1, relations: [PAR/CHD, RB/RN, SIB, RO]}
  # The folders of the licensed benchmarks, if you have them.
  msh_wsd: null
  nlm_wsd: null

# What `atomsense promote` requires.
gates:
  min_group_accuracy: 0.95
  min_sense_accuracy: 0.9
  max_calibration_error: 0.03
  significance: 0.05
  min_drop: 0.005
  min_group_size: 100

# The address of a Ray cluster, such as auto, for embedding, tuning and `annotate`.
cluster:
  address: null
