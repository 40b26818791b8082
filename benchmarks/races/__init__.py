"""The races that speed.py runs. Each module holds both sides of its races."""
