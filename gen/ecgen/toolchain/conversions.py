"""Conversions between Python's values and the bytes that C holds them in."""

import operator
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ecgen.errors import InputError
from ecgen.manifest.model import FieldRecord


class ArgumentError(InputError, ValueError):
    """A value has the wrong length or range. C has not seen it."""


class Conversion(NamedTuple):
    """Turns Python values into the `size` bytes of one C type, and back. `store` checks its value."""

    size: int
    store: Callable[[Any], bytes]
    read: Callable[[bytes], Any]

    def store_all(self, values: Iterable[Any]) -> bytes:
        return b"".join(map(self.store, values))

    def read_all(self, data: bytes) -> list[Any]:
        size, read = self.size, self.read
        return [read(data[start : start + size]) for start in range(0, len(data), size)]


def of_elements(field: FieldRecord, name: str, is_encoded: bool = False) -> Conversion:
    """Converts field elements: integers, or pairs of them in F_{p^2}. `name` is the argument's, for messages.
    The bytes are an element's limbs or, if it `is_encoded`, those that `fe_from_bytes` takes."""
    prime = int(field.prime, 0)
    scale = 1 if is_encoded else int(field.radix, 0) % prime
    size = field.bytes // field.degree if is_encoded else 8 * field.limbs
    unscale, index, from_bytes = pow(scale, -1, prime), operator.index, int.from_bytes

    def store(value: Any) -> bytes:
        return (index(value) * scale % prime).to_bytes(size, "little")

    def read(data: bytes) -> int:
        return from_bytes(data, "little") * unscale % prime

    def store_pair(value: Any) -> bytes:
        parts = value if isinstance(value, tuple | list) else (value, 0)
        if len(parts) != 2:
            raise ArgumentError(f"{name} must be a pair (real, imaginary)")
        return store(parts[0]) + store(parts[1])

    if field.degree == 1:
        return Conversion(size, store, read)
    return Conversion(2 * size, store_pair, lambda data: (read(data[:size]), read(data[size:])))


def of_bytes(length: int, name: str) -> Conversion:
    """Converts byte strings of this length. An integer stands for its little-endian bytes."""

    def store(value: Any) -> bytes:
        if isinstance(value, int):
            if value < 0 or value.bit_length() > 8 * length:
                raise ArgumentError(f"{name} does not fit {length} bytes")
            return value.to_bytes(length, "little")
        data = _buffer_bytes(value)
        if len(data) != length:
            raise ArgumentError(f"{name} must be {length} bytes long, not {len(data)}")
        return data

    return Conversion(length, store, bytes)


def of_lists(member: Conversion, length: int, name: str) -> Conversion:
    """Converts lists of this length. A list of lists may be given as such, or row after row."""

    def store(values: Any) -> bytes:
        values = list(values)
        while 0 < len(values) < length and all(isinstance(row, list) for row in values):
            values = [value for row in values for value in row]
        data = member.store_all(values)
        if len(data) != length * member.size:
            raise ArgumentError(f"{name} must have {length} elements, not {len(data) // member.size}")
        return data

    return Conversion(length * member.size, store, member.read_all)


def bytes_of_any_length(value: Any, name: str) -> bytes:
    """An integer stands for the fewest little-endian bytes that hold it."""
    if not isinstance(value, int):
        return _buffer_bytes(value)
    if value < 0:
        raise ArgumentError(f"{name} must not be negative")
    return value.to_bytes(-(-value.bit_length() // 8), "little")


def _buffer_bytes(value: Any) -> bytes:
    """Bytes are passed as they are. Any other buffer is copied, as another thread could resize it during the call."""
    return value if type(value) is bytes else bytes(memoryview(value))
