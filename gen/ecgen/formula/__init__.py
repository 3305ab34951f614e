"""Formulas, which are lists of field operations, and the passes that plan their steps, for any processor."""
