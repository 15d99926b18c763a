"""Position weight matrices: building them, and their scores and p-values."""
