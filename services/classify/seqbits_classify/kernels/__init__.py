"""The compiled stages of classification. They take and return arrays."""
