"""Reads and genomes on their way to a service."""
