"""The analyses of the classify service."""
