"""The compiled stages of a profile. They take arrays, and know nothing of records or requests."""
