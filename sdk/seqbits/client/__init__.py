"""Typed calls: chunking, ordering, retries and errors."""
