"""The gateway: a gRPC proxy and an HTTP API in front of the services, and the job worker."""
