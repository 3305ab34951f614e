"""Turns the bytes of a user's file into text, and a count into words."""


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32 with a byte-order mark, or Windows-1252. The mark is dropped."""
    from bs4.dammit import UnicodeDammit  # slow to load

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""


def counted(count: int, noun: str) -> str:
    """As in `1 kernel` and `2 kernels`."""
    return f"{count} {noun}{'' if count == 1 else 's'}"
