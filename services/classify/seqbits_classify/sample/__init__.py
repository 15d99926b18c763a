"""From the calls on single reads to the species in a sample."""
