"""Reads and checks *scripts*: formulas in Maple's syntax, or in that of the Explicit-Formulas Database (EFD).

load.py parses a script, and interpret.py runs it on symbols. That gives a `Script` (model.py), with a *node* for each
value (nodes.py). checking/ decides its *checks*, the `simplify` lines, and lower.py turns it into a `Formula`.

A *free* name is read before it is assigned. It is an input, unless `--define` or a calling script *binds* it to a
constant. A *count* is an input that gives a loop's number of rounds at run time. All other loops are unrolled.
"""
