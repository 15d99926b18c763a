"""The compiled search for near copies among motifs. It takes and returns arrays."""
