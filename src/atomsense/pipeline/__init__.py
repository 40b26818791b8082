"""The MLOps around the models: DVC stages, data checks, tracking, promotion and the report."""
