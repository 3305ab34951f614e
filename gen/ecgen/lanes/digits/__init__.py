"""Holds the elements of packed/ in digits as wide as the multiplier. That serves any prime, but carries ripple."""
