"""Repeats on this CPU the experiments of the papers that README.md lists. published.py has their figures."""
