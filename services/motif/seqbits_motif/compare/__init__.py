"""Comparing motifs with each other."""
