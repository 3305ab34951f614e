"""Proves what a curve's formulas and routines do to its points. Start at contracts.py and interpreter.py."""
