"""Proves kernels and routines that run a formula on many inputs at once, with one *instance* of it in each lane."""
