"""The fused model: several experts, pooled over source synonyms and weighed by rankers."""
