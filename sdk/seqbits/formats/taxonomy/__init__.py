"""Files of taxa: lineages in, and classified reads out."""
