"""The analyses of the motif service."""
