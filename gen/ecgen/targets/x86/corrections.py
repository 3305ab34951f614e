"""Shortens the wait for a *correction*: a constant k that is added or subtracted only if there was a carry.

A reduction modulo 2^n - k may end in one, since a carry out of the top bit is worth k.

`sbb m, m; and m, k` gives k or 0 two cycles after the carry, and `cmov` gives it after one. Where that is only added
to one word or taken from it, `lea` makes the sum beforehand and `cmov` takes it, which is one cycle in place of three.
Where k is 2^32 - 1, `sbb` on the low half of a register gives k or 0 by itself.
"""

from collections import Counter
from collections.abc import Sequence

from ecgen.limb.core import opcodes
from ecgen.limb.core.ir import Op, Value, Word
from ecgen.limb.core.opcodes import Opcode
from ecgen.limb.naming import tag_words

OFFSET = Opcode("a + a constant of 32 bits with its sign, leaving the flags alone")
HALF_MASK = Opcode("2^32 - 1 if a flag is set, else 0")
LOW_HALF = Opcode("a modulo 2^32")
_SIGNS = {opcodes.ADD: 1, opcodes.SUBTRACT: -1}
_HALF = (1 << 32) - 1


def with_conditional_moves(ops: Sequence[Op]) -> Sequence[Op]:
    """The new operations stand where the mask was made, as the carry may be gone after that."""
    if not any(op.code is opcodes.MASK or _HALF in op.args for op in ops):
        return ops
    readers = {arg: op for op in ops for arg in op.args}
    reads = Counter([*(arg for op in ops for arg in op.args), *tag_words(ops)])  # a proof hint reads too
    computed: set[Word] = set()  # so far; a load is left out, as its word is read only where it is used
    replaced: set[Value] = set()
    result = []
    for op in ops:
        match readers.get(op.results[0]) if op.code is opcodes.MASK and reads[op.results[0]] == 1 else None:
            case Op(opcodes.AND, (correction,), (_, int(amount))) if amount == _HALF:
                replaced.add(correction)
                result.append(Op(HALF_MASK, (correction,), op.args))
            case Op(opcodes.AND, (correction,), (_, int(amount))):
                match readers.get(correction) if reads[correction] == 1 and amount < 1 << 31 else None:
                    case Op(code, (total, carry), (word, _, 0)) if (
                        code in _SIGNS and word in computed and not reads[carry]
                    ):
                        replaced |= {correction, total}
                        result.append(Op(OFFSET, (raised := Value(),), (word, _SIGNS[code] * amount)))
                        result.append(Op(opcodes.SELECT, (total,), (op.args[0], word, raised)))
                    case _:
                        replaced.add(correction)
                        # A zero that cmov reads from memory was measured to delay a square by 6%.
                        result.append(Op(opcodes.COPY, (zero := Value(),), (0,)))
                        result.append(Op(opcodes.SELECT, (correction,), (op.args[0], zero, amount)))
            case _ if replaced.isdisjoint(op.results):
                is_half = op.code is opcodes.AND and op.args[1] == _HALF
                result.append(Op(LOW_HALF, op.results, op.args[:1]) if is_half else op)
        if op.code is not opcodes.LOAD:
            computed.update(op.results)
    return result
