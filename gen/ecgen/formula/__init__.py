"""Formulas, which are lists of field operations, and the passes that plan their steps. It knows no machine."""
