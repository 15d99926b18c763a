"""The compiled stages of `repeats` and `compare`. They import no other kernel of the service."""
