"""Compiled stages of central enrichment and spacings. They take and return arrays."""
