"""Packed elements in digits as wide as the multiplier. That serves any prime, but carries must ripple."""
