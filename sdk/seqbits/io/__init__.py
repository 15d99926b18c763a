"""Opening input files."""
