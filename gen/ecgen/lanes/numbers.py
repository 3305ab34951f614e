"""Long integers in vectors: each lane holds one integer, and each vector holds one column of all those integers.

An integer is the sum of column k times 2^(k width), where `width` is the number of bits that the multiplier reads. A
column is a signed 64-bit lane, so it has room above its width, and sums need no carries.

Only a factor of a product must be carried, which turns its columns into digits of `width` bits. The bits above a
digit need not be masked off, because the multiplier ignores them.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Literal

from ecgen.field.shape import signed_powers
from ecgen.lanes import ir, limbs
from ecgen.lanes.ir import Code, Vector
from ecgen.lanes.limbs import Limb, Range, hull, require, signed, total, unsigned
from ecgen.lanes.shape import VectorShape

ZERO = limbs.number(0)
SIGN_BIT = 63


@dataclass(frozen=True, eq=False)
class Number:
    """An integer in each lane, and the range in which it lies.

    A number that has been carried also has `digits`. They are its columns before masking: each but the top one may
    have rubbish above its width, so only the multiplier may read them.
    """

    columns: tuple[Limb, ...]
    range: Range
    digits: tuple[Limb, ...] | None = None
    owns_top: bool = True  # whether no earlier number has the same vector as its highest column

    @property
    def widest(self) -> int:
        return max(column.range.size for column in self.columns)


@dataclass(frozen=True)
class Hint:
    """Tells the prover that these vectors form one number. It works out the number's value and range by itself."""

    name: str
    vectors: tuple[Vector, ...]
    kind: Literal["columns", "digits", "words"]  # words have 64 bits, as in an element outside the lanes


def is_constant(limb: Limb) -> bool:
    return limb.vector.code is Code.CONSTANT


def plus(x: Limb, y: Limb) -> Limb:
    if is_constant(x) and is_constant(y):
        return limbs.number(x.range.low + y.range.low)
    return y if x == ZERO else x if y == ZERO else limbs.add(x, y)


def minus(x: Limb, y: Limb) -> Limb:
    return plus(x, limbs.number(-y.range.low)) if is_constant(y) else limbs.subtract(x, y)


def raised(x: Limb, bits: int) -> Limb:
    """Multiplies by 2^bits."""
    if is_constant(x):
        return limbs.number(x.range.low << bits)
    return plus(x, x) if bits == 1 else limbs.left(x, bits)  # a processor runs more sums than shifts at once


def lowered(x: Limb, bits: int) -> Limb:
    """Divides by 2^bits, and rounds down."""
    quotient = x.range.shifted(bits)
    if quotient.low == quotient.high:
        return limbs.number(quotient.low)
    if x.range.low >= 0:
        return limbs.right(x, bits)
    require(x.range, signed(64))
    return Limb(ir.shift(Code.RIGHT_SIGNED, x.vector, bits), quotient)


def masked(x: Limb, bits: int) -> Limb:
    """The low `bits` bits of x."""
    return limbs.number(x.range.low % (1 << bits)) if is_constant(x) else limbs.low_bits(x, bits)


def plus_multiple(start: Limb, x: Limb, factor: int) -> Limb:
    """Returns start + factor x. It uses shifts and sums, so the factor should be small."""
    for sign, exponent in signed_powers(abs(factor)):
        start = (plus if sign * factor > 0 else minus)(start, raised(x, exponent))
    return start


class Numbers:
    """Arithmetic on numbers of `count` columns. One object serves one kernel, and collects its hints for the prover."""

    def __init__(self, shape: VectorShape, count: int) -> None:
        self.width, self.count = shape.digit_bits, count
        self.top = self.width * (count - 1)  # the position of the highest column
        self.hints: list[Hint] = []
        self.name = ""  # of the formula's value that is being made
        self._hinted: set[Vector] = set()

    def split(self, value: int, count: int) -> list[int]:
        """Cuts a constant into `count` digits. The last digit takes all the bits that remain."""
        low = [(value >> self.width * k) % (1 << self.width) for k in range(count - 1)]
        return [*low, value >> self.width * (count - 1)]

    def constant(self, value: int) -> Number:
        digits = tuple(map(limbs.number, self.split(value, self.count)))
        return Number(digits, Range(value, value), digits)

    def span(self, columns: Sequence[Limb]) -> Range:
        """The range of a number with these columns, as far as the columns' own ranges show it."""
        return total(column.range.scaled(1 << self.width * k) for k, column in enumerate(columns))

    def number(self, columns: Sequence[Limb], known: Range | None = None) -> Number:
        """The number with these columns. `known` is a range of its value that the columns' own ranges do not show."""
        columns, value = self._narrowed(columns, known)
        return Number(tuple(columns), value, None, self._hint(columns, are_digits=False))

    def from_digits(self, vectors: Sequence[Limb], known: Range) -> Number:
        """The number whose digits are the low `width` bits of each vector, and the whole of the last vector."""
        clean = [*(masked(vector, self.width) for vector in vectors[:-1]), vectors[-1]]
        clean, value = self._narrowed(clean, known)
        digits = [
            column if is_constant(column) else Limb(given.vector, column.range)
            for given, column in zip(vectors, clean, strict=True)
        ]
        return Number(tuple(clean), value, tuple(digits), self._hint(digits, are_digits=True))

    def _narrowed(self, columns: Sequence[Limb], known: Range | None) -> tuple[list[Limb], Range]:
        """Tightens the value's range by the columns' ranges, and then the highest column's range by the value's."""
        for column in columns:
            require(column.range, signed(64))
        value = self.span(columns).meet(known) if known else self.span(columns)
        *lower, top = columns
        rest, position = self.span(lower), self.width * len(lower)
        fitting = Range(-((rest.high - value.low) >> position), (value.high - rest.low) >> position)
        return [*lower, Limb(top.vector, top.range.meet(fitting))], value

    def _hint(self, columns: Sequence[Limb], are_digits: bool) -> bool:
        """Tells the prover of this number, unless it knows all its columns. Returns `Number.owns_top`."""
        variable = [column.vector for column in columns if not is_constant(column)]
        is_new = bool(variable) and variable[-1] not in self._hinted
        if variable and (are_digits or not self._hinted.issuperset(variable)):
            vectors = tuple(column.vector for column in columns)
            self.hints.append(Hint(self.name, vectors, "digits" if are_digits else "columns"))
        self._hinted.update(variable)
        return is_new

    def sum(self, terms: Iterable[tuple[int, Number]]) -> Number:
        """The sum of small multiples of numbers. It leaves no hint, so that it also serves for unreduced products."""
        columns: list[Limb] = []
        value = Range(0, 0)
        for factor, x in sorted(terms, key=lambda term: term[0] < 0):
            pairs = zip_longest(columns, x.columns, fillvalue=ZERO)
            columns = [plus_multiple(start, column, factor) for start, column in pairs]
            value = value.plus(x.range.scaled(factor))
        return Number(tuple(columns), value)

    def combined(self, *terms: tuple[int, Number]) -> Number:
        """Like `sum`, but for numbers of the usual length, and with a hint."""
        result = self.sum(terms)
        return self.number(result.columns, result.range)

    def carries(self, columns: Sequence[Limb]) -> list[Limb]:
        """Adds to each column the carry out of the one before. The bits that were carried are not masked off."""
        chain = [columns[0]]
        for column in columns[1:]:
            chain.append(plus(column, lowered(chain[-1], self.width)))
        return chain

    def carried(self, x: Number) -> Number:
        """The same number, with digits."""
        if x.digits:
            return x
        # The prover bounds only a number's last digit by its value. So a column that the value does not reach is merged
        # into the one below, which becomes the last.
        columns = list(x.columns)
        while len(columns) > 1 and x.range.within(unsigned(self.width * (len(columns) - 1))):
            below, top = columns[-2:]
            merged = below if top == ZERO else limbs.add(below, limbs.left(top, self.width))
            if not merged.range.within(signed(63)):
                break
            columns[-2:] = [merged]
        short, empty = (
            self.from_digits(self.carries(columns), x.range),
            (ZERO,) * (len(x.columns) - len(columns)),
        )
        assert short.digits
        return replace(short, columns=short.columns + empty, digits=short.digits + empty)

    def as_digits(self, column: Limb) -> list[Limb]:
        """Cuts a column that is not negative into the one or two digits that the multiplier can read."""
        above = lowered(column, self.width)
        return [column] if above == ZERO else [column, above]

    def sign(self, x: Number, code: Code) -> Vector:
        """Whether x is negative: as 0 or 1 if `code` is a logical shift, and as a mask if it is a signed one."""
        return ir.shift(code, self.carried(x).columns[-1].vector, SIGN_BIT)

    def chosen(self, mask: Vector, if_clear: Number, if_set: Number) -> Number:
        """In each lane, one of two numbers: the second where the mask is set. It has digits if both have."""

        def pick(x: Limb, y: Limb) -> Limb:
            return (
                x
                if x == y
                else Limb(ir.apply(Code.SELECT, x.vector, mask, y.vector), hull((x.range, y.range)))
            )

        value = hull((if_clear.range, if_set.range))
        if not (if_clear.digits and if_set.digits):
            return self.number([*map(pick, if_clear.columns, if_set.columns)], value)
        *lower, top = map(pick, if_clear.digits, if_set.digits)
        if if_clear.digits != if_clear.columns or if_set.digits != if_set.columns:
            lower = [digit if is_constant(digit) else Limb(digit.vector, unsigned(64)) for digit in lower]
        return self.from_digits([*lower, top], value)

    def chosen_words(
        self, mask: Vector, if_clear: Sequence[Vector], if_set: Sequence[Vector]
    ) -> list[Vector]:
        """Like `chosen`, for two elements that are still in 64-bit words."""
        words = [ir.apply(Code.SELECT, x, mask, y) for x, y in zip(if_clear, if_set, strict=True)]
        self.hints.append(Hint(self.name, tuple(words), "words"))
        return words

    def plus_half(self, start: Limb, x: Limb, y: Limb, code: Code) -> Limb:
        """Like `limbs.add_half_product`, but it multiplies two constants itself."""
        ceiling = (1 << self.width) - 1
        if is_constant(x) and is_constant(y):
            halves = divmod((x.range.low & ceiling) * (y.range.low & ceiling), 1 << self.width)
            return plus(start, limbs.number(halves[code is Code.ADD_LOW_PRODUCT]))
        return limbs.add_half_product(code, start, x, y, self.width)

    def accumulate(self, columns: list[Limb], products: Sequence[tuple[int, Limb, Limb]]) -> None:
        """For each (k, x, y), adds the low half of x y to column k and the high half to column k + 1.

        It changes `columns` in place, and lengthens it where needed.
        """
        for above, code in enumerate((Code.ADD_LOW_PRODUCT, Code.ADD_HIGH_PRODUCT)):
            for index, x, y in products:
                index += above
                column = self.plus_half(columns[index] if index < len(columns) else ZERO, x, y, code)
                if column != ZERO:
                    columns += [ZERO] * (index + 1 - len(columns))
                    columns[index] = column

    def accumulate_multiple(
        self, columns: list[Limb], digits: Sequence[Limb], factor: int, at: int = 0
    ) -> None:
        """Adds a constant factor times the number with these digits to `columns`, from column `at` on."""
        parts = self.split(factor, factor.bit_length() // self.width + 1)
        for i, digit in enumerate(digits, at):
            self.accumulate(
                columns, [(j, digit, limbs.number(part)) for j, part in enumerate(parts, i) if part]
            )

    def product(self, x: Number, y: Number, start: Number | None = None) -> Number:
        """Returns start + x y, unreduced, in twice as many columns. The factors have digits and are not negative."""
        assert x.digits and y.digits
        given = [*(start.columns if start else ()), *[ZERO] * 2 * self.count][: 2 * self.count]
        if x is y:  # a square makes each product of two different digits once, and doubles their sums
            columns = [ZERO] * len(given)
            for i, digit in enumerate(x.digits):
                self.accumulate(columns, [(i + j, digit, x.digits[j]) for j in range(i + 1, self.count)])
            columns = [plus(raised(column, 1), first) for column, first in zip(columns, given, strict=True)]
            self.accumulate(columns, [(2 * i, digit, digit) for i, digit in enumerate(x.digits)])
        else:
            columns = given
            for i, digit in enumerate(x.digits):
                self.accumulate(columns, [(j, digit, other) for j, other in enumerate(y.digits, i)])
        value = Range(0, x.range.high * y.range.high)
        return Number(tuple(columns), value.plus(start.range) if start else value)
