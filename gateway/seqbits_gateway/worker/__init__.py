"""Runs queued jobs, as a client of the gateway."""
