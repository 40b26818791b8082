"""The existing concept that a new atom belongs to, or that it is new."""
