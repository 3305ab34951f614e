"""Field arithmetic in vectors of 64-bit lanes. It knows no instruction set.

A formula is placed in lanes in one of two ways. `instances/` runs it on many inputs at once, one in each lane.
`packed/` speeds up a single run, by computing its independent products side by side. Packed elements are held as
`digits/` that fill the multiplier, or as `short/` limbs.
"""
