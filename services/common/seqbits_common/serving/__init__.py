"""Running a gRPC server: start-up, settings, tokens, admission, health and metrics."""
