"""Formulas: reading and checking scripts, and planning their steps. Knows no machine."""
