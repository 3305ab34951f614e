"""Finds the words that a compiler can tell to have just two values, and might therefore branch on."""

from collections.abc import Sequence

from ecgen.limb.core import opcodes
from ecgen.limb.core.builder import ALL_ONES
from ecgen.limb.core.ir import Op, Value, Word
from ecgen.targets.c.style import MULTIPLY_ADD


def single_bits(ops: Sequence[Op]) -> dict[Value, bool]:
    """Maps each word that has only one bit that may be set to whether it is only added or subtracted, as a carry is.

    It follows which bits of each word may be set, as a compiler would. A word that is found and is no such carry gets
    hidden from the compiler, so after that any of its bits counts as possible.
    """
    not_only_added = {arg for op in ops for arg in _not_added(op)}
    possible: dict[Word, int] = {}
    found = {}
    for op in ops:
        args = [arg if isinstance(arg, int) else possible.get(arg, ALL_ONES) for arg in op.args]
        for result, bits in zip(op.results, _possible_bits(op, args), strict=True):
            if result.kind == "word" and bits.bit_count() == 1:
                found[result] = result not in not_only_added
            if found.get(result, True):
                possible[result] = bits
    return found


def _not_added(op: Op) -> Sequence[Word]:
    """The arguments that the operation does more with than add or subtract. A constant less a bit makes a mask."""
    if op.code is MULTIPLY_ADD:
        return op.args[:2]
    is_sum = op.code is opcodes.ADD or (op.code is opcodes.SUBTRACT and not isinstance(op.args[0], int))
    return () if is_sum else op.args


def _possible_bits(op: Op, args: list[int]) -> list[int]:
    word = ALL_ONES
    match op.code:
        case opcodes.BIT | opcodes.COPY:
            word = args[0]
        case opcodes.AND:
            word = args[0] & args[1]
        case opcodes.OR | opcodes.XOR:
            word = args[0] | args[1]
        case opcodes.SHIFT_RIGHT:
            word = args[0] >> args[1]
        case opcodes.SHIFT_LEFT:
            word = args[0] << args[1] & ALL_ONES
        case opcodes.ADD:
            word = _up_to(sum(args))
        case opcodes.MULTIPLY_LOW:
            word = _up_to(args[0] * args[1])
    if op.code is MULTIPLY_ADD:
        total = args[0] * args[1] + args[2] + args[3]
        return [_up_to(total >> 64), _up_to(total)]
    return [word if result.kind == "word" else 1 for result in op.results]


def _up_to(largest: int) -> int:
    return (1 << largest.bit_length()) - 1 & ALL_ONES
