"""Decides whether the expressions that a script claims to be zero are. check.py is the entrance."""
