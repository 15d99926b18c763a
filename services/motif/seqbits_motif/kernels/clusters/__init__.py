"""Compiled stages of finding clusters of sites. They take and return arrays."""
