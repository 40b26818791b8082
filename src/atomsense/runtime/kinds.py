"""The two models: their registered names, and what their folders call themselves."""

GROUPS_MODEL, SENSES_MODEL = "semantic-groups", "word-senses"
MODEL_KINDS = {GROUPS_MODEL: "semantic-group model", SENSES_MODEL: "word-sense model"}
