"""The default classifier of composition panels: nearest references, and how far they stand out."""
