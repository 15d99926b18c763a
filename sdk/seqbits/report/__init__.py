"""Plots, logos and the HTML page."""
