"""Sharing a server's slots, threads and memory between calls."""
