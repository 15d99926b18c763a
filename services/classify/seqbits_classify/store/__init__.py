"""The SQL store of panels: the only truth, from which every index is derived."""
