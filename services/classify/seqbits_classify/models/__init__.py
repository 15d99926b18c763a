"""The two classifiers, and their indexes."""
