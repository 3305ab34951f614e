"""Times generated and outside code with the C harness."""
