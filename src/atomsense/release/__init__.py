"""A release as Parquet tables, and the new atoms between two releases."""
