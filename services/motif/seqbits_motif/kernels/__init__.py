"""The compiled loops of scanning, p-values and comparison. They take and return arrays."""
