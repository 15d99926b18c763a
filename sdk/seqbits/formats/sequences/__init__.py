"""Files of DNA sequence."""
