"""What the services and the gateway share."""
