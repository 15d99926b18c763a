"""Python values to protobuf messages and gRPC statuses, and back."""
