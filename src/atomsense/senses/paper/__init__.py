"""The baselines of El-Rab et al. 2013: PageRank on subsets of the relations."""
