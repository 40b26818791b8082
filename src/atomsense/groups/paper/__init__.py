"""The baselines of Mao et al. 2023: the waterfall, the network and their hybrids."""
