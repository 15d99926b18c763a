"""Whole plates: a classification of each sample, and the tables and flags across them."""

BATCH = "batch"
"""What `result.json` calls a plate's analysis."""
SAMPLES_FOLDER = "samples"
