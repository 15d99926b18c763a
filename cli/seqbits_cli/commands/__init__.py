"""The commands. Each module loads only when one of its commands runs."""
