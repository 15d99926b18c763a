"""Taxonomy formats: lineages and taxdumps to read, and reports of classified reads to write."""
