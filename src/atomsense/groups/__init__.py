"""Semantic groups for new atoms: the waterfall, the network and their hybrids (Mao et al. 2023)."""
