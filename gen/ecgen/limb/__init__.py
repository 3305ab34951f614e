"""Multi-word arithmetic as straight-line code on 64-bit words."""
