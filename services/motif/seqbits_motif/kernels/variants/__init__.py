"""Compiled stages of scoring variants. They take and return arrays."""
