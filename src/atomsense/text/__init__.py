"""The one normaliser and tokeniser, and hashing."""
