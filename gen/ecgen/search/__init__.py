"""Finding and inspecting primes and curves."""
