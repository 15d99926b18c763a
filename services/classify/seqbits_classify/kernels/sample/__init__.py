"""The compiled stages of judging a whole sample."""
