"""Find a release's names in running text."""
