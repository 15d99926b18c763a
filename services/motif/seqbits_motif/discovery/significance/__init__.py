"""Testing whether a motif is more than chance."""
