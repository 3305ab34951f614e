"""Formula scripts: reading, composing and checking them. Hands on a `formula.graph.Formula`."""
