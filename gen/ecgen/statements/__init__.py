"""The types of what a manifest states about scripts and curves. They lie below every layer that fills them in."""
