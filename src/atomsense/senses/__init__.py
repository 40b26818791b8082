"""Word senses: the tagger, the concept graph, PageRank (El-Rab et al. 2013) and the default method."""
