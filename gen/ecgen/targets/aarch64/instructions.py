"""Chooses the instruction for each limb operation, from what is around it.

An addition sets the flags only if something reads them. A shift with one reader may become that reader's operand.
After a subtraction the carry flag is clear for a borrow, so each flag has the condition under which it is 1.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, combinations

from ecgen.field.shape import WORD
from ecgen.limb.core import opcodes
from ecgen.limb.core.ir import Op, Value, Word
from ecgen.limb.core.opcodes import Opcode
from ecgen.limb.naming import tag_words
from ecgen.machine.code import Operand
from ecgen.machine.forms import Form, Read, Write
from ecgen.targets.aarch64.columns import MULTIPLY_HIGH
from ecgen.targets.aarch64.operands import ZERO, Condition, Shift, is_arithmetic, is_logical

Last = tuple[Operand, ...]  # the operands that follow the registers

_SHIFTS = {opcodes.SHIFT_LEFT: "lsl", opcodes.SHIFT_RIGHT: "lsr", opcodes.SHIFT_SIGNED: "asr"}
_LOGICAL = {opcodes.AND: "and", opcodes.OR: "orr", opcodes.XOR: "eor"}
_PLAIN = {opcodes.MULTIPLY_LOW: "mul", MULTIPLY_HIGH: "umulh", opcodes.NOT: "mvn"}
_SHORT_SHIFTS = (1, 2, 3, 4)
# The factors by which one or two shifted additions multiply, each with its shift counts.
_SHIFTED_SUMS: dict[Word, tuple[int, ...]] = {
    1 + sum(1 << count for count in counts): counts
    for size in (1, 2)
    for counts in combinations(_SHORT_SHIFTS, size)
}
_OPPOSITE = {"cs": "cc", "cc": "cs", "ne": "eq"}
_CONDITIONS = {
    opcodes.ADD: "cs",
    opcodes.SUBTRACT: "cc",
    opcodes.NEGATE: "cc",
    opcodes.DIFFERS: "ne",
}


@dataclass(frozen=True, eq=False, repr=False)
class Chosen(Opcode):
    """An operation that is one instruction."""

    form: Form = Form("")  # noqa: RUF009


def zero_register(word: int) -> Operand | None:
    return None if word else ZERO


@cache
def _chosen(mnemonic: str, reads: int, last: Last, writes: bool) -> Chosen:
    start = () if writes or mnemonic == "cmp" else (ZERO,)
    form = Form(
        mnemonic,
        (Write(),) if writes else (),
        tuple(Read(index, immediate=zero_register) for index in range(reads)),
        spell=lambda operands: (*start, *operands, *last),
    )
    return Chosen(mnemonic, form=form)


def instruction(
    mnemonic: str, results: Sequence[Value], words: Sequence[Word], last: Last = (), writes: bool = True
) -> Op:
    """Its operands are the word that it writes, the `words` in registers, and then `last`."""
    code = _chosen(mnemonic, len(words), last, writes and results[0].kind == "word")
    return Op(code, tuple(results), tuple(words))


def choose_instructions(ops: Sequence[Op]) -> list[Op]:
    """Leaves loads, stores, copies, calls and comments as they are."""
    chooser = _Chooser(ops)
    chosen = [chooser.choose(op) for op in reversed(ops)]  # as an operation may absorb an earlier one
    return [op for group in reversed(chosen) for op in group]


def _by_shifts(result: Value, word: Word, counts: Sequence[int]) -> list[Op]:
    sums = [*(Value() for _ in counts[1:]), result]
    steps = zip(sums, (word, *sums), counts, strict=False)
    return [
        instruction("add", (total,), (before, word), (Shift("lsl", count),)) for total, before, count in steps
    ]


class _Chooser:
    def __init__(self, ops: Sequence[Op]) -> None:
        self.makers = {result: op for op in ops for result in op.results}
        self.reads = Counter(arg for op in ops for arg in op.args)
        self.named = tag_words(ops)  # the words that a *claim*, a hint for the prover, refers to
        self.highs = highs = {op.args for op in ops if op.code is MULTIPLY_HIGH}
        # Low words that only a claim needs, which the instruction for the high word can name as well.
        self.unread = {
            op.args: op.results
            for op in ops
            if op.code is opcodes.MULTIPLY_LOW and op.results[0] not in self.reads and op.args in highs
        }
        # How many stores and calls precede each result. No read may move past one.
        counts = accumulate(op.code in (opcodes.STORE, opcodes.CALL) for op in ops)
        self.stores = {x: count for op, count in zip(ops, counts, strict=True) for x in op.results}
        # For a result that its reader has absorbed, what replaces the operation that made it.
        self.taken_in: dict[Value, list[Op]] = {}

    def is_needed(self, value: Value) -> bool:
        return value in self.reads or value in self.named

    def condition(self, flag: Word) -> str:
        assert isinstance(flag, Value)
        return _CONDITIONS[self.makers[flag].code]

    def lone_maker(self, word: Word, *codes: Opcode) -> Op | None:
        """The operation that made the word, if it is of these kinds and nothing else needs the word."""
        if isinstance(word, int) or self.reads[word] > 1 or word in self.named:
            return None
        maker = self.makers.get(word)
        return maker if maker and maker.code in codes else None

    def joining_shift(self, word: Word, reader: Op) -> Op | None:
        """The shift that made the word, if the reader should do it. In an addition only short left shifts are cheap."""
        maker = self.lone_maker(word, *_SHIFTS)
        if maker is None or self.stores[maker.results[0]] != self.stores[reader.results[0]]:
            return None
        is_short = maker.code is opcodes.SHIFT_LEFT and maker.args[1] in _SHORT_SHIFTS
        return maker if is_short or reader.code in _LOGICAL else None

    def choose(self, op: Op) -> list[Op]:
        code, results, args = op.code, op.results, op.args
        if results and results[0] in self.taken_in:
            return self.taken_in[results[0]]
        if code in (opcodes.ADD, opcodes.SUBTRACT):
            return self.add_or_subtract(op)
        if code in _LOGICAL:
            return self.logical(op)
        if self.unread.get(args) == results:
            return []
        if code is opcodes.MULTIPLY_LOW and args[1] in _SHIFTED_SUMS and args not in self.highs:
            return _by_shifts(results[0], args[0], _SHIFTED_SUMS[args[1]])
        if code is MULTIPLY_HIGH:
            results += self.unread.get(args, ())
        if code in _PLAIN:
            op = instruction(_PLAIN[code], results, args)
        elif code in _SHIFTS:
            assert isinstance(args[-1], int)
            op = instruction(_SHIFTS[code], results, args[:-1], (args[-1],))
        elif code is opcodes.NEGATE:
            op = self.arithmetic("neg", results, args)
        elif code is opcodes.DIFFERS:
            op = instruction("cmp", results, *self.second_operand(op, *args))
        elif code in (opcodes.MASK, opcodes.BIT):
            condition = Condition(self.condition(args[0]))
            op = instruction("csetm" if code is opcodes.MASK else "cset", results, (), (condition,))
        elif code is opcodes.SELECT:
            op = self.select(results[0], *args)
        return [op]

    def select(self, result: Value, flag: Word, if_clear: Word, if_set: Word) -> Op:
        return instruction("csel", (result,), (if_set, if_clear), (Condition(self.condition(flag)),))

    def arithmetic(
        self, mnemonic: str, results: Sequence[Value], words: Sequence[Word], last: Last = ()
    ) -> Op:
        word, carry = results
        if self.is_needed(carry):
            return instruction(mnemonic + "s", results, words, last, writes=self.is_needed(word))
        return instruction(mnemonic, (word,), words, last)

    def second_operand(self, op: Op, a: Word, b: Word) -> tuple[tuple[Word, ...], Last]:
        """The registers and last operands for a and b. a may not be 0 beside an immediate, where that encodes sp."""
        if isinstance(b, int) and is_arithmetic(b) and a != 0:
            return (a,), (b,)
        if maker := self.joining_shift(b, op):
            (word, count), self.taken_in[maker.results[0]] = maker.args, []
            assert isinstance(count, int)
            return (a, word), (Shift(_SHIFTS[maker.code], count),)
        return (a, b), ()

    def add_or_subtract(self, op: Op) -> list[Op]:
        (a, b, flag), adds, carry = op.args, op.code is opcodes.ADD, op.results[1]
        if adds and (isinstance(a, int) or self.joining_shift(a, op)):
            a, b = (b, a) if isinstance(b, Value) else (a, b)
        prepared: list[Op] = []
        if flag != 0 and self.condition(flag) != _CONDITIONS[op.code]:
            prepared = self.as_carry(flag, adds)
        # Taking off -b sets the same flag as adding b, but the prover would call it by the opposite name.
        if isinstance(b, int) and carry not in self.named:
            opposite = WORD - b - (flag != 0)
            if opposite == 0 if flag else is_arithmetic(opposite):
                adds, b = not adds, opposite
        if flag != 0:
            return [*prepared, self.arithmetic("adc" if adds else "sbc", op.results, (a, b))]
        return [self.arithmetic("add" if adds else "sub", op.results, *self.second_operand(op, a, b))]

    def as_carry(self, flag: Word, adds: bool) -> list[Op]:
        """Remakes the carry flag, so that a borrow can be added, or a carry subtracted."""
        condition, bit = self.condition(flag), Value()
        return [
            instruction("cset", (bit,), (), (Condition(_OPPOSITE[condition] if adds else condition),)),
            instruction("negs", (Value(), Value("carry")), (bit,), writes=False),
        ]

    def logical(self, op: Op) -> list[Op]:
        (a, b), mnemonic = op.args, _LOGICAL[op.code]
        if isinstance(a, int) or (isinstance(b, Value) and not self.joining_shift(b, op)):
            a, b = b, a
        if isinstance(b, Value):
            return [instruction(mnemonic, op.results, *self.second_operand(op, a, b))]
        if op.code is opcodes.AND and (maker := self.lone_maker(a, opcodes.MASK)):
            self.taken_in[maker.results[0]] = [self.select(op.results[0], maker.args[0], 0, b)]
            return []
        if is_logical(b):
            return [instruction(mnemonic, op.results, (a,), (b,))]
        return [instruction(mnemonic, op.results, (a, b))]
