"""The meaning of each instruction of a kernel. There are no jumps, and an address is a pointer plus a constant.

Only the flags C and Z are modelled, and Z only after a comparison or a test. No other may be read.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ecgen.prove.aarch64.operands import AArch64Forms, FlagCondition, OperandShift, TablePart, with_quarter
from ecgen.prove.aarch64.registers import ARGUMENTS, Registers, callee_of
from ecgen.prove.core import operations
from ecgen.prove.core.listing import Address, NotProved, Operand, ParsedInstruction
from ecgen.prove.core.machine import ProcessorState, Results
from ecgen.prove.core.manifest import StatedAbi
from ecgen.prove.core.memory import ArgumentMemory, Content, Pointer, SpecifiedArgument, Untouchable
from ecgen.prove.core.words import WORD, Word, Words, combine

HINTS = "nop bti paciasp autiasp"
_FLEXIBLE = ("rrr", "rri", "rrr<")
FORMS = AArch64Forms(
    "a kernel",
    {  # operands.py explains the letters
        HINTS: ("",),
        "mov": ("rr", "ri", "rs", "sr"),
        "movk": ("ri", "ri<"),
        "ldr str": ("rm",),
        "ldp stp": ("rrm",),
        "adrp": ("rP",),
        "add": (*_FLEXIBLE, "rsi", "ssi", "rrO"),
        "sub": (*_FLEXIBLE, "rsi", "ssi"),
        "adds subs and orr eor": _FLEXIBLE,
        "cmp cmn tst": ("rr", "ri", "rr<"),
        "adc adcs sbc sbcs mul umulh": ("rrr",),
        "neg negs mvn": ("rr",),
        "madd msub": ("rrrr",),
        "lsl lsr asr": ("rri",),
        "extr": ("rrri",),
        "csel": ("rrrc",),
        "cset csetm": ("rc",),
    },
)
_SHIFTS = {"lsl": operations.shift_left, "lsr": operations.shift_right, "asr": operations.shift_signed}
_BRANCHES = ("b", "br", "cbz", "cbnz", "tbz", "tbnz")


@dataclass(frozen=True)
class _TableAddress(Untouchable):
    """The address of read-only words, or of their page."""

    is_page: bool


class AArch64State(ProcessorState):
    callee = staticmethod(callee_of)

    def __init__(
        self, words: Words, memory: ArgumentMemory, arguments: Sequence[SpecifiedArgument], abi: StatedAbi
    ) -> None:
        self.words, self.memory = words, memory
        self.zero = words.constant(0)
        self.passed = [Pointer(a, 0) if a.words else words.unknown(a.bound) for a in arguments]
        self.registers = Registers[Content](self.passed, self.zero, abi, memory, memory.load)
        for index, content in enumerate(self.passed[len(ARGUMENTS) :]):
            memory.stack[8 * index] = content
        # Each flag is kept as a bit and the flag's value when that bit is 1. After a subtraction C is the inverse of
        # the borrow, and this keeps the borrow itself, which is what the claims speak of.
        self.flags: dict[str, tuple[Word, bool]] = {}
        self.products: dict[frozenset[Word], tuple[Word, Word]] = {}

    def execute(self, instruction: ParsedInstruction) -> Results:
        mnemonic = instruction.mnemonic
        if mnemonic in _BRANCHES or mnemonic.startswith("b."):
            raise NotProved("a kernel may not branch")
        FORMS.check(mnemonic, instruction.operands)
        if not instruction.operands:
            self.registers.hint(mnemonic)
            return ()
        meaning: Callable[..., Results | None] = getattr(self, f"do_{mnemonic}")
        results = meaning(*instruction.operands) or ()
        self.registers.check_frame_pointer()
        return results

    def call(self, count: int) -> list[Content]:
        if count > len(ARGUMENTS):
            raise NotProved("the arguments of a shared kernel must all be in registers")
        passed = [self.registers.get(register) for register in ARGUMENTS[:count]]
        self.registers.after_call(is_exported=False)
        self.flags = {}
        return passed

    def leave(self, instruction: ParsedInstruction, is_exported: bool) -> None:
        self.registers.check_return(instruction, is_exported)

    def word(self, operand: str | int, shift: OperandShift | None = None) -> Word:
        if isinstance(operand, int):
            return self.words.constant(operand % WORD)
        content = self.registers.get(operand)
        if not isinstance(content, Word):
            raise NotProved(f"it computes with {operand}, which is undefined, an address or its caller's")
        return _SHIFTS[shift.kind](self.words, content, shift.count) if shift else content

    def result(self, target: str, word: Word) -> Results:
        self.registers.put(target, word)
        return (word,)

    def flag(self, condition: FlagCondition) -> tuple[Word, bool]:
        """A bit, and whether the condition holds where it is 1."""
        if condition.flag not in self.flags:
            raise NotProved(f"it reads the flag {condition.flag}, which is undefined here")
        bit, value = self.flags[condition.flag]
        return bit, value == condition.value

    def bit(self, condition: FlagCondition) -> Word:
        bit, agrees = self.flag(condition)
        return bit if agrees else self.words.complement(bit)

    def pointer(self, base: str, offset: int) -> Pointer:
        content = self.registers.get(base)
        if not isinstance(content, Pointer):
            raise NotProved(f"the address in {base} is no argument, so it may depend on data")
        return Pointer(content.argument, content.offset + offset)

    def load(self, base: str, offset: int) -> Content:
        table = self.registers.get(base)
        if isinstance(table, _TableAddress) and not table.is_page:
            return self.memory.constant(table.name, offset)
        return self.memory.load(self.pointer(base, offset))

    def do_ldr(self, target: str, address: Address) -> None:
        self.registers.put(target, self.load(address.base, address.offset))

    def do_ldp(self, first: str, second: str, address: Address) -> None:
        low, high = self.load(address.base, address.offset), self.load(address.base, address.offset + 8)
        self.registers.put(first, low)
        self.registers.put(second, high)

    def do_str(self, source: str, address: Address, offset: int = 0) -> None:
        self.memory.store(self.pointer(address.base, address.offset + offset), self.registers.get(source))

    def do_stp(self, first: str, second: str, address: Address) -> None:
        self.do_str(first, address)
        self.do_str(second, address, 8)

    def do_mov(self, target: str, source: str | int) -> None:
        self.registers.put(
            target, self.word(source) if isinstance(source, int) else self.registers.get(source)
        )

    def do_movk(self, target: str, *quarter: Operand) -> None:
        if not self.word(target).is_constant:
            raise NotProved("`movk` is known only on a constant")
        self.do_mov(target, with_quarter(self.word(target).low, *quarter))

    def do_adrp(self, target: str, page: TablePart) -> None:
        self.registers.put(target, _TableAddress(page.label, is_page=True))

    def _sum(
        self, target: str, a: Word, b: Word, sign: int, sets: bool, carry: Word | None = None
    ) -> Results:
        """With sign -1, `carry` and the second result are borrows."""
        if sign < 0 and a is self.zero and carry is None:
            total, carry = operations.negate(self.words, b)
        else:
            total, carry = self.words.wrap(combine([(1, a), (sign, b), (sign, carry or self.zero)]), sign)
        self.registers.put(target, total)
        if not sets:
            return (total,)
        self.flags = {"C": (carry, sign > 0)}
        return total, carry

    def do_add(
        self, target: str, a: str, b: str | int | TablePart, shift: OperandShift | None = None, sign: int = 1
    ) -> Results:
        if isinstance(b, TablePart):
            if self.registers.get(a) != _TableAddress(b.label, is_page=True):
                raise NotProved(f"{a} does not hold the page of {b.label}")
            self.registers.put(target, _TableAddress(b.label, is_page=False))
        elif isinstance(b, int) and isinstance(self.registers.get(a), Pointer):
            self.registers.put(target, self.pointer(a, sign * b))
        else:
            return self._sum(target, self.word(a), self.word(b, shift), sign, sets=False)
        return ()

    def do_sub(self, target: str, a: str, b: str | int, shift: OperandShift | None = None) -> Results:
        return self.do_add(target, a, b, shift, -1)

    def do_adds(self, target: str, a: str, b: str | int, shift: OperandShift | None = None) -> Results:
        return self._sum(target, self.word(a), self.word(b, shift), 1, sets=True)

    def do_subs(self, target: str, a: str, b: str | int, shift: OperandShift | None = None) -> Results:
        return self._sum(target, self.word(a), self.word(b, shift), -1, sets=True)

    def do_adc(self, target: str, a: str, b: str, sign: int = 1, sets: bool = False) -> Results:
        return self._sum(
            target, self.word(a), self.word(b), sign, sets, self.bit(FlagCondition("C", sign > 0))
        )

    def do_adcs(self, target: str, a: str, b: str) -> Results:
        return self.do_adc(target, a, b, sets=True)

    def do_sbc(self, target: str, a: str, b: str) -> Results:
        return self.do_adc(target, a, b, -1)

    def do_sbcs(self, target: str, a: str, b: str) -> Results:
        return self.do_adc(target, a, b, -1, sets=True)

    def do_neg(self, target: str, source: str) -> Results:
        return self.do_sub(target, "xzr", source)

    def do_negs(self, target: str, source: str) -> Results:
        return self.do_subs(target, "xzr", source)

    def do_cmn(self, a: str, b: str | int, shift: OperandShift | None = None) -> None:
        self.do_adds("xzr", a, b, shift)

    def do_cmp(self, a: str, b: str | int, shift: OperandShift | None = None) -> None:
        self.do_subs("xzr", a, b, shift)
        if (other := self.word(b, shift)).is_constant:
            self.flags["Z"] = self.words.differs(self.word(a), other.low), False

    def _product(self, a: str, b: str) -> tuple[Word, Word]:
        """The low and the high word, which two instructions share."""
        x, y = self.word(a), self.word(b)
        key = frozenset((x, y))
        if key not in self.products:
            self.products[key] = self.words.wrap(self.words.product(x, y))
        return self.products[key]

    def do_mul(self, target: str, a: str, b: str) -> Results:
        return self.result(target, self._product(a, b)[0])

    def do_umulh(self, target: str, a: str, b: str) -> Results:
        """A tag may also name the low word, which a claim can need where the code does not."""
        low, high = self._product(a, b)
        return *self.result(target, high), low

    def do_madd(self, target: str, a: str, b: str, addend: str, sign: int = 1) -> Results:
        return self._sum(target, self.word(addend), self._product(a, b)[0], sign, sets=False)

    def do_msub(self, target: str, a: str, b: str, minuend: str) -> Results:
        return self.do_madd(target, a, b, minuend, -1)

    def do_and(self, target: str, a: str, b: str | int, shift: OperandShift | None = None) -> Results:
        return self.result(target, operations.both(self.words, self.word(a), self.word(b, shift)))

    def do_tst(self, a: str, b: str | int, shift: OperandShift | None = None) -> None:
        self.flags = {"Z": (self.words.nonzero(self.do_and("xzr", a, b, shift)), False)}

    def do_orr(self, target: str, a: str, b: str | int, shift: OperandShift | None = None) -> Results:
        return self.result(target, operations.either(self.words, self.word(a), self.word(b, shift)))

    def do_eor(self, target: str, a: str, b: str | int, shift: OperandShift | None = None) -> Results:
        return self.result(target, self.words.bitwise(operator.xor, self.word(a), self.word(b, shift)))

    def do_mvn(self, target: str, source: str) -> Results:
        return self.result(target, operations.invert(self.words, self.word(source)))

    def do_lsl(self, target: str, source: str, count: int) -> Results:
        return self.result(target, self.word(source, OperandShift("lsl", count)))

    def do_lsr(self, target: str, source: str, count: int) -> Results:
        return self.result(target, self.word(source, OperandShift("lsr", count)))

    def do_asr(self, target: str, source: str, count: int) -> Results:
        return self.result(target, self.word(source, OperandShift("asr", count)))

    def do_extr(self, target: str, high: str, low: str, count: int) -> Results:
        return self.result(target, operations.funnel(self.words, self.word(high), self.word(low), count))

    def do_csel(self, target: str, if_true: str, if_false: str, condition: FlagCondition) -> Results:
        bit, agrees = self.flag(condition)
        if_clear, if_set = (if_false, if_true) if agrees else (if_true, if_false)
        return self.result(target, self.words.choose(bit, self.word(if_clear), self.word(if_set)))

    def do_cset(self, target: str, condition: FlagCondition) -> Results:
        return self.result(target, self.bit(condition))

    def do_csetm(self, target: str, condition: FlagCondition) -> Results:
        return self.result(target, self.words.mask(self.bit(condition)))
