"""Proves *packed* kernels, whose lanes hold different values of one formula.

This folder says what each must do. `lanes/` proves the arithmetic on short limbs, and `instances/` on 52-bit digits.
"""
