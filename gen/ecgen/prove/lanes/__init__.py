"""Proves table scans, and vector kernels on *short* limbs, which are narrower than the multiplier. It uses no hints."""
