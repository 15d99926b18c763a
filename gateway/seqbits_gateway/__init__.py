"""The one address in front of the services."""
