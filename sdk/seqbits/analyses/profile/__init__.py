"""The analyses of the profile service."""
