"""The tables and plots of an evaluation."""
