"""Proves the kernel that cuts a *part* of a recoded scalar (see multiples.py) into signed digits, one to a byte.

A digit of w bits b_m stands for the sum of (2 b_m - 1) 2^m, which is odd. Its byte keeps the top bit, which is set if
the digit is positive. Below that stands the index of its magnitude among the odd numbers: the other bits, inverted if
the digit is negative. The kernel only moves, masks and inverts bits, so its words are followed bit by bit.
"""

import operator
from collections import Counter
from collections.abc import Sequence

from ecgen.prove.core.kernel import KernelProof
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.words import Form, Quotient, Word, WordOperation
from ecgen.prove.group.bits import CLEAR, SET, Bit, BitString, padded, trimmed, unknown_bits
from ecgen.prove.group.plan import DigitPlan

_Sum = dict[Bit, int]  # of bits, with integer weights


def digit_bytes(digits: DigitPlan, part: BitString) -> BitString:
    found: BitString = ()
    for digit in range(digits.count):
        *rest, top = (part[position] for position in digits.positions(digit))
        found += padded((*(bit ^ top ^ SET for bit in rest), top), 8)
    return found


def check_digits(proof: KernelProof, digits: DigitPlan) -> None:
    (given,), (stored,), part = proof.given, proof.stored(), unknown_bits("part", digits.length)
    bitwise = _Bitwise({word: _sum_of(part[64 * i : 64 * (i + 1)]) for i, word in enumerate(given)})
    found = tuple(bit for word in stored for bit in padded(bitwise.bits({word: 1}), 64))
    if trimmed(found) != trimmed(digit_bytes(digits, part)):
        raise NotProved("its bytes are not the digits of its operand")


def _sum_of(bits: Sequence[Bit]) -> _Sum:
    total: Counter[Bit] = Counter()
    for position, bit in enumerate(bits):
        total[bit] += 1 << position
    return total


class _Bitwise:
    def __init__(self, known: dict[Word, _Sum]) -> None:
        self.known = known

    def bits(self, form: Form) -> BitString:
        """A sum whose weights share no power of two has no carries, so each of its bits is one of its terms."""
        found: dict[int, Bit] = {}
        for bit, weight in self.sum(form).items():
            places = [position for position in range(weight.bit_length()) if weight >> position & 1]
            if weight < 0 or not found.keys().isdisjoint(places):
                raise NotProved("it adds bits that may carry")
            found |= dict.fromkeys(places, bit)
        return tuple(found.get(position, CLEAR) for position in range(max(found, default=-1) + 1))

    def sum(self, form: Form) -> _Sum:
        total: Counter[Bit] = Counter()
        for word, factor in form.items():
            if word not in self.known:
                self.known[word] = self._value(word)
            for bit, weight in self.known[word].items():
                total[bit] += factor * weight
        return {bit: weight for bit, weight in total.items() if bit and weight}

    def _value(self, word: Word) -> _Sum:
        if word.is_constant:
            return {SET: word.low}
        if word.definition:
            return self.sum(word.definition)
        match word.origin:
            case Quotient(form, count, 1):
                return _sum_of(self.bits(form)[count:])
            case WordOperation(function, (first, second)) if function in (
                operator.and_,
                operator.or_,
                operator.xor,
            ):
                pairs = zip(
                    *(padded(self.bits({operand: 1}), 64) for operand in (first, second)), strict=True
                )
                return _sum_of([_combined(function, a, b) for a, b in pairs])
        raise NotProved("it does more than to move, mask and invert bits")


def _combined(function: object, a: Bit, b: Bit) -> Bit:
    if function is operator.xor or (function is operator.or_ and not (a and b)):
        return a ^ b
    for constant, other in ((a, b), (b, a)):
        if function is operator.and_ and constant <= SET:
            return other if constant else CLEAR
    raise NotProved("it multiplies two secret bits")
