"""Public vocabularies written as RRF releases, and public abstracts."""
