"""What the analyses return, as plain Python values."""
