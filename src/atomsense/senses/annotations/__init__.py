"""Learning from annotated text, on top of a model that needed none."""
