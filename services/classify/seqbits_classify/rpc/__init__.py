"""The gRPC methods: protobuf messages to Python values, and back."""
