"""Word vectors, the transformer encoder, and the store that keeps what they compute."""
