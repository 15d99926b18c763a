"""Whether a sample is what was expected: the flags behind `pass`, `fail` and `review`."""
