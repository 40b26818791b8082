"""How likely words are to mean a concept, learnt from what needs no annotator."""
