"""Holds the elements of packed/ in limbs shorter than the multiplier, for primes with a cheap fold (see radix.py).

The spare bits let all limbs pass on their carries at once, so no carry ripples through a number.
"""
