"""Files of positions along a genome."""
