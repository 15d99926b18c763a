"""The input and the control, prepared for a search."""
