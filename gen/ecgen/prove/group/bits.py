"""Integers that are known bit by bit, in terms of unknown bits."""

from collections.abc import Hashable

# The exclusive or of its members, which are unknown bits and perhaps the constant 1.
Bit = frozenset[Hashable]
BitString = tuple[Bit, ...]  # the lowest first

CLEAR: Bit = frozenset()
SET: Bit = frozenset([1])


def unknown_bits(source: Hashable, count: int) -> BitString:
    return tuple(frozenset([(source, position)]) for position in range(count))


def bits_of_number(number: int) -> BitString:
    return tuple(SET if number >> position & 1 else CLEAR for position in range(number.bit_length()))


def padded(bits: BitString, count: int) -> BitString:
    return bits + (CLEAR,) * (count - len(bits))


def trimmed(bits: BitString) -> BitString:
    """Without leading zeros, so that one integer has one spelling."""
    count = len(bits)
    while count and not bits[count - 1]:
        count -= 1
    return bits[:count]


def with_bytes_reversed(bits: BitString) -> BitString:
    return tuple(bit for start in reversed(range(0, len(bits), 8)) for bit in bits[start : start + 8])
