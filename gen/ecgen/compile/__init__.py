"""Compiles a function's definition to code for one kind of processor. passes.py lists every step of that."""
