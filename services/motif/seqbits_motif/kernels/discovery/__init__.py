"""Compiled stages of discovery. They take and return arrays."""
