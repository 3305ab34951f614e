"""Searches for the compiler's options (`Choices`) that give the fastest code on this CPU."""
