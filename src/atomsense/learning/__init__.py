"""What the tasks share: splits, the ranker over candidates, and metrics."""
