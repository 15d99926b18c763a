"""The compiled stages of `repeats` and `compare`."""
