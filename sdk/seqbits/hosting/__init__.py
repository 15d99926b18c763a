"""Running the services as child processes."""
