"""The types of what manifest.json, which describes a generated library, says of its scripts, curves and vectors."""
