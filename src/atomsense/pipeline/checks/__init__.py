"""Great Expectations suites for releases, new atoms, embeddings and predictions."""
