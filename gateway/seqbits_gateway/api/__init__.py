"""The HTTP API: upload, submit, poll, fetch."""
