"""Changing a panel, and measuring its accuracy."""
