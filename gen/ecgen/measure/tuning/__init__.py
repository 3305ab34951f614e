"""Searches the choices for faster code on this CPU."""
