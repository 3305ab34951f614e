"""Proves vector kernels on short limbs, and table scans, lane by lane and without hints."""
