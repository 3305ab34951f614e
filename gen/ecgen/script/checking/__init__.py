"""Decides whether the expressions that a script claims to be zero are. `script.check` is the entrance."""
