"""Proves kernels whose lanes hold different values of one formula.

This folder says what each must do. The arithmetic is that of `lanes/` for short limbs, and of `instances/` for digits.
"""
