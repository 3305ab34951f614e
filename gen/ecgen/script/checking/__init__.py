"""Decides a script's *checks*: the expressions that its `simplify` lines say are zero. Start at check.py."""
