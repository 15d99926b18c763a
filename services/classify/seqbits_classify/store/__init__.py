"""The SQL store of panels, from which every index is derived."""
