"""The finite-context models that give each base its information content."""
