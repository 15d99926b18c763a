"""Finding new motifs in a set of sequences, and testing known ones for enrichment."""
