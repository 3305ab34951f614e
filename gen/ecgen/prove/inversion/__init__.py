"""Proves inversion and the test for squares by *divsteps*, the steps of Bernstein and Yang's GCD."""
