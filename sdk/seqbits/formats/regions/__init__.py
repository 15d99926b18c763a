"""Regions of a genome: peaks, variants, their sequence, and the way back to coordinates."""
