"""Mentions and senses, drawn for people."""
