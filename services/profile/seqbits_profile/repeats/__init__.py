"""The copy model, and the two analyses built on it: `repeats` and `compare`."""
