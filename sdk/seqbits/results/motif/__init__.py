"""What the motif service returns."""
