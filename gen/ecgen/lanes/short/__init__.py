"""Packed elements in limbs that are shorter than the multiplier, for primes with a cheap fold.

The spare bits let all limbs pass on their carries at once, so no carry ripples through a number.
"""
