"""Computes the constants of a library's C file again, from the manifest alone. The C that uses them is not proved."""
