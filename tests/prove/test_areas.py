"""A routine's memory, against a model that keeps every bit."""

import random

import pytest

from ecgen.prove.core.areas import Areas
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.memory import Pointer, SpecifiedArgument
from ecgen.prove.core.trace import Bits, TracedValue

SIZE = 24
AREA = SpecifiedArgument("r", "output", SIZE // 8, 256**SIZE - 1)


def bits(datum, count):
    """The lowest bits of a datum: each is 0, 1, or a value and a position in it."""
    if isinstance(datum, int):
        return [datum >> position & 1 for position in range(count)]
    value, start, width = datum if isinstance(datum, Bits) else (datum, 0, datum.bound.bit_length())
    return [(value, start + position) if position < width else 0 for position in range(count)]


def in_order(items, is_big_endian):
    return items[::-1] if is_big_endian else items


def test_a_load_gives_the_very_bits_that_were_stored():
    rng, loaded, joined = random.Random(1), 0, 0
    for _ in range(400):
        areas, model = Areas([AREA]), [None] * SIZE
        values = [TracedValue(AREA, 0, (1 << rng.choice([1, 61, 64, 100, 128])) - 1) for _ in range(2)]
        data = [0, rng.getrandbits(128), *values]
        for _ in range(40):
            size, is_big_endian = rng.choice([1, 8, 8, 16]), rng.random() < 0.2
            start = rng.randrange(0, SIZE - size + 1, rng.choice([1, 8, 8]))
            if rng.random() < 0.5:
                areas.store(Pointer(AREA, start), datum := rng.choice(data), size, is_big_endian)
                stored = bits(datum, 8 * size)
                model[start : start + size] = in_order(
                    [stored[8 * i :][:8] for i in range(size)], is_big_endian
                )
                continue
            try:
                data.append(datum := areas.load(Pointer(AREA, start), size, is_big_endian))
            except NotProved:
                continue
            wanted = [bit for byte in in_order(model[start : start + size], is_big_endian) for bit in byte]
            assert bits(datum, 8 * size + 128) == wanted + [0] * 128
            loaded += 1
            joined += len(set(areas.cells[AREA][start : start + size])) > 1 and not isinstance(datum, int)
    assert loaded > 2000 and joined > 50


def test_a_value_that_is_copied_in_pieces_is_whole_again_only_in_order():
    value, areas = TracedValue(AREA, 0, (1 << 125) - 1), Areas([AREA])
    areas.store(Pointer(AREA, 0), value, 16)
    low, high = (areas.load(Pointer(AREA, offset), 8) for offset in (0, 8))
    for offset, word in ((0, high), (8, low), (16, high)):
        areas.store(Pointer(AREA, offset), word, 8)
    assert areas.load(Pointer(AREA, 8), 16) is value
    with pytest.raises(NotProved, match="not those of one value"):
        areas.load(Pointer(AREA, 0), 16)
