"""Finding the sites of known motifs."""
