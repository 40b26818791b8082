"""One index of a release's names, and the one way from a phrase to the concepts that it may mean."""
