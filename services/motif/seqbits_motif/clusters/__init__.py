"""Stretches that are dense in sites, such as enhancers."""
