"""Assembles, proves and writes a generated directory."""
