"""Elliptic curves: their models, files and catalogue."""
