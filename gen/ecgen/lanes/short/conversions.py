"""Converts between an element's 64-bit words and short limbs, with one whole element in each lane."""

from collections.abc import Iterator, Sequence

from ecgen.field.shape import WORD_BITS, trailing_zeros
from ecgen.lanes.limbs import Limb, Range, add, left, low_bits, multiple, number, require, right, unsigned
from ecgen.lanes.short.carries import Carries
from ecgen.lanes.short.radix import Radix


def from_words(radix: Radix, words: Sequence[Limb], limits: Sequence[int]) -> list[Limb]:
    """Cuts 64-bit words into limbs, which are within the limits."""
    width, top = radix.width, radix.count - 1
    limbs: dict[int, Limb] = {}
    for index, rest in enumerate(words):
        position = WORD_BITS * index
        while rest.range.high:
            k = min(position // width, top)
            room = width * (k + 1) - position if k < top else WORD_BITS
            limbs[k] = add(limbs.get(k), left(low_bits(rest, room), position - width * k))
            rest, position = right(rest, room), position + room
    return Carries(radix, [limbs.get(k, number(0)) for k in range(radix.count)]).finish(limits)


def to_words(radix: Radix, columns: Sequence[Limb], count: int) -> tuple[list[Limb], list[Limb]]:
    """Two numbers below p, of `count` words each, whose sum is the value of these columns, which are not negative.

    Making one number here would take a second round of carries, and ranges alone cannot show that it ends.
    """
    top = radix.count - 1
    carries = Carries(radix, columns)
    for k in range(top):
        carries.pass_on(k)
    limbs = [carries.receive(k) for k in range(radix.count)]
    below = radix.widths[top] - 1
    excess = right(limbs[top], below)
    overflow = right(excess, 1)
    rest = {k: multiple(overflow, factor) for k, factor in radix.wrap.items()}
    rest[top] = left(low_bits(excess, 1), below)
    carries = Carries(radix, [rest.get(k, number(0)) for k in range(radix.count)])
    for k in range(top):
        carries.pass_on(k)
    parts = [*limbs[:top], low_bits(limbs[top], below)], [carries.receive(k) for k in range(radix.count)]
    for part in parts:
        require(Range(0, radix.value([limb.range.high for limb in part])), Range(0, radix.prime - 1))
    return _joined(radix, parts[0], count), _joined(radix, parts[1], count)


def _joined(radix: Radix, limbs: Sequence[Limb], count: int) -> list[Limb]:
    words: dict[int, Limb] = {}
    for k, rest in enumerate(limbs):
        index, offset = divmod(radix.width * k, WORD_BITS)
        while rest.range.high:
            words[index] = add(words.get(index), left(low_bits(rest, WORD_BITS - offset), offset))
            require(words[index].range, unsigned(WORD_BITS))
            rest, index, offset = right(rest, WORD_BITS - offset), index + 1, 0
    return [words.get(index, number(0)) for index in range(count)]


def multiples(radix: Radix, limbs: Sequence[Limb], limits: Sequence[int]) -> Iterator[list[Limb]]:
    """The rows of a table: the element with these limbs, times the weight of each limb in turn."""
    row = list(limbs)
    yield row
    for _ in range(radix.count - 1):
        moved: list[Limb | None] = [None, *row[:-1]]
        for k, factor in radix.fold.items():
            top, zeros = row[-1], trailing_zeros(factor)
            if not top.range.scaled(2 * factor).within(unsigned(WORD_BITS)):
                moved[k + 1] = add(moved[k + 1], multiple(right(top, radix.width - zeros), factor >> zeros))
                top = low_bits(top, radix.width - zeros)
            moved[k] = add(moved[k], multiple(top, factor))
        row = Carries(radix, [limb or number(0) for limb in moved]).finish(limits)
        yield row
