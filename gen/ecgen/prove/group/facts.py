"""What is known of field elements and bits in one case of a routine's proof. core/cases.py runs all the cases."""

from collections.abc import Hashable

from ecgen.prove.core.cases import ProofCase
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedField
from ecgen.prove.group.bits import CLEAR, SET, Bit, BitString, bits_of_number, padded, trimmed, unknown_bits
from ecgen.prove.group.ring import Polynomial, Ring


class Facts:
    """An element is a polynomial. Whatever is not known splits the proof into cases, or becomes a new variable."""

    def __init__(self, field: StatedField, case: ProofCase) -> None:
        self.field, self.case, self.ring = field, case, Ring(field)
        self.zero, self.one = self.ring.constant(0), self.ring.constant(1)

    def is_set(self, bit: Bit) -> bool:
        if len(unknown := bit - SET) > 1:
            raise NotProved("it chooses by the exclusive or of several secret bits")
        return (bit >= SET) != (bool(unknown) and self.case.holds(("bit", unknown)))

    def is_nonzero(self, bits: BitString) -> bool:
        unknown = frozenset(bits) - {CLEAR}
        if SET in unknown or len(unknown) <= 1:
            return SET in unknown or any(map(self.is_set, unknown))
        return self.case.holds(("some bit", unknown))

    def is_zero(self, element: Polynomial) -> bool:
        if not element or element.is_unit:
            return not element
        return self.case.holds(("zero", element.without_units()[1]))

    def inverse(self, element: Polynomial) -> Polynomial:
        """0 for 0."""
        if not element:
            return element
        unit, rest = element.without_units()
        return unit.reciprocal() * (1 if rest.is_constant else self.function("inverse", rest))

    def function(self, name: str, *arguments: Hashable) -> Polynomial:
        """The value of a function of which this proof needs to know only the name."""
        return self.ring.variable((name, *arguments))

    def is_odd(self, element: Polynomial) -> bool:
        """Whether the element's first nonzero part (real, then imaginary) is odd."""
        return bool(element) and self.case.holds(("odd", element))

    def decoded(self, bits: BitString) -> tuple[Polynomial, bool]:
        """The element of these little-endian bytes, and whether each of its parts is below p there."""
        return self.function("decoded", trimmed(bits)), self.case.holds(("canonical", trimmed(bits)))

    def encoded(self, element: Polynomial) -> BitString:
        parts = range(self.field.degree)
        if element.is_constant:
            strings = [bits_of_number(element.terms.get(0, (0, 0))[part]) for part in parts]
        else:
            strings = [unknown_bits((element, part), self.field.prime.bit_length()) for part in parts]
        return tuple(bit for string in strings for bit in padded(string, 8 * self.field.part_bytes))
