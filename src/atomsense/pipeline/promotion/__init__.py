"""Decide whether a registered version may become the champion, and make it so."""
