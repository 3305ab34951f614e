"""The papers' experiments, on this CPU."""
