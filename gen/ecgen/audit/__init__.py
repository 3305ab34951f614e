"""Builds a generated directory and tests the binary for constant time, the ABI and stray accesses."""
