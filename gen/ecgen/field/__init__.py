"""Primes: reading them, their shapes, and the plan of a field."""
