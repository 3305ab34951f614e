"""The meaning of each instruction of a kernel. There are no jumps, and an address is a pointer plus a constant.

A flag that an instruction leaves undefined, or that is not modelled after it, may not be read.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partialmethod

from ecgen.prove.core import operations
from ecgen.prove.core.listing import Address, NotProved, Operand, ParsedInstruction
from ecgen.prove.core.machine import ProcessorState, Results
from ecgen.prove.core.manifest import StatedAbi
from ecgen.prove.core.memory import ArgumentMemory, Content, Pointer, SpecifiedArgument, Untouchable
from ecgen.prove.core.words import WORD, Word, Words, combine
from ecgen.prove.x86.abi import callee_of, check_call_alignment, check_frame_pointer, check_return, kept_by
from ecgen.prove.x86.operands import X86Forms
from ecgen.prove.x86.registers import ARGUMENT_REGISTERS, CALLEE_SAVED, LOW_HALVES

ADX = "BMI2 and ADX"
NEEDS_ADX = ("mulx", "adcx", "adox")

_ARITHMETIC = ("rr", "rm", "mr", "ri", "mi")
_FORMS = {  # operands.py explains the letters
    "nop endbr64 clc": ("",),
    "mov": (*_ARITHMETIC, "hi", "hh"),
    "add adc sub cmp and or test": _ARITHMETIC,
    "xor sbb": (*_ARITHMETIC, "hh"),
    "adcx adox cmovc cmovnc cmovb cmovnb cmovae cmovnae cmovz cmovnz cmove cmovne": ("rr", "rm"),
    "neg not mul": ("r", "m"),
    "push pop": ("r",),
    "xchg": ("rr",),
    "lea": ("rm",),
    "mulx": ("rrr", "rrm"),
    "imul": ("rr", "rm", "ri", "rri", "rmi"),
    "shl shr sar": ("ri", "mi"),
    "shld shrd": ("rri", "mri"),
}
FORMS = X86Forms("a kernel", _FORMS)


class X86State(ProcessorState):
    first_stacked = 8  # the offset of the first argument on the stack, which lies above the return address
    callee = staticmethod(callee_of)

    def __init__(
        self, words: Words, memory: ArgumentMemory, arguments: Sequence[SpecifiedArgument], abi: StatedAbi
    ) -> None:
        self.words, self.memory, self.abi = words, memory, abi
        self.zero = words.constant(0)
        self.registers: dict[str, Content] = {name: Untouchable(name) for name in CALLEE_SAVED}
        self.flags: dict[str, Word] = {}  # CF, OF, and NZ for "ZF is clear"
        self.passed = [Pointer(a, 0) if a.words else words.unknown(a.bound) for a in arguments]
        self.registers.update(zip(ARGUMENT_REGISTERS, self.passed, strict=False))
        for index, content in enumerate(self.passed[len(ARGUMENT_REGISTERS) :]):
            memory.stack[self.first_stacked + 8 * index] = content

    def execute(self, instruction: ParsedInstruction) -> Results:
        mnemonic, operands = instruction.mnemonic, instruction.operands
        if mnemonic.startswith(("j", "loop")):
            raise NotProved("a kernel may not branch")
        FORMS.check(mnemonic, instruction.operands)
        meaning: Callable[..., Results | None] = getattr(self, f"do_{mnemonic}")
        results = meaning(*operands) or ()
        if self.abi.keep_frame_pointer:
            check_frame_pointer(self.registers["rbp"], self.memory.stack.get(-8))
        return results

    def feature(self, instruction: ParsedInstruction) -> str | None:
        return ADX if instruction.mnemonic in NEEDS_ADX else None

    def call(self, count: int) -> list[Content]:
        check_call_alignment(self.memory.top)
        if count > len(ARGUMENT_REGISTERS):
            raise NotProved("the arguments of a shared kernel must all be in registers")
        passed = [self.content(register) for register in ARGUMENT_REGISTERS[:count]]
        self.registers = {name: self.registers[name] for name in kept_by(self.abi, is_exported=False)}
        self.flags = {}
        return passed

    def leave(self, instruction: ParsedInstruction, is_exported: bool) -> None:
        check_return(instruction, self.memory.top, self.registers, kept_by(self.abi, is_exported))

    def pointer(self, address: Address) -> Pointer:
        base = self.content(address.base)
        if not isinstance(base, Pointer):
            raise NotProved(f"the address in {address.base} is no argument, so it may depend on data")
        return Pointer(base.argument, base.offset + address.offset)

    def content(self, operand: Operand) -> Content:
        if isinstance(operand, str):
            if operand == "rsp":
                return Pointer(None, self.memory.top)
            if operand not in self.registers:
                raise NotProved(f"it reads {operand}, which is undefined")
            return self.registers[operand]
        if isinstance(operand, Address):
            if operand.base in self.memory.data:
                return self.memory.constant(operand.base, operand.offset)
            return self.memory.load(self.pointer(operand))
        assert isinstance(operand, int)
        return self.words.constant(operand % WORD)

    def word(self, operand: Operand) -> Word:
        content = self.content(operand)
        if not isinstance(content, Word):
            raise NotProved("it computes with an address or with a register of its caller")
        return content

    def flag(self, name: str) -> Word:
        if name not in self.flags:
            raise NotProved(f"it reads {name.replace('NZ', 'ZF')}, which is undefined here")
        return self.flags[name]

    def write(self, operand: Operand, content: Content) -> None:
        if isinstance(operand, Address):
            if operand.base in self.memory.data:
                raise NotProved("it stores to a constant")
            self.memory.store(self.pointer(operand), content)
            return
        assert isinstance(operand, str)
        register = LOW_HALVES.get(operand, operand)
        if register == "rsp":
            if not isinstance(content, Pointer) or content.argument:
                raise NotProved("rsp leaves the stack")
            self.memory.move_top(content.offset)
        elif register in self.abi.reserved:
            raise NotProved(f"it changes the reserved register {register}")
        else:
            self.registers[register] = content

    def result(self, operand: Operand, word: Word, **flags: Word) -> Results:
        """Writes a result. Flags not given become undefined."""
        self.write(operand, word)
        self.flags = flags
        return word, *flags.values()

    def do_nop(self) -> None:
        pass

    do_endbr64 = do_nop

    def do_clc(self) -> None:
        self.flags["CF"] = self.zero

    def do_mov(self, target: Operand, source: Operand) -> Results:
        if source in LOW_HALVES:
            self.write(target, word := self._low_half(self.word(LOW_HALVES[str(source)])))
            return (word,)
        self.write(target, self.content(source))
        return ()

    def _low_half(self, word: Word) -> Word:
        return operations.both(self.words, word, self.words.constant((1 << 32) - 1))

    def do_xchg(self, a: Operand, b: Operand) -> None:
        first, second = self.content(a), self.content(b)
        self.write(a, second)
        self.write(b, first)

    def do_lea(self, target: Operand, address: Address) -> Results:
        """It reads no memory, so on a word it is an addition that leaves the flags alone."""
        base = self.content(address.base)
        if not isinstance(base, Word):
            self.write(target, self.pointer(address))
            return ()
        total, _ = self.words.wrap(combine([(1, base), (1, self.words.constant(address.offset % WORD))]))
        self.write(target, total)
        return (total,)

    def do_push(self, source: Operand) -> None:
        content = self.content(source)
        self.memory.move_top(self.memory.top - 8)
        self.write(Address("rsp", 0), content)

    def do_pop(self, target: Operand) -> None:
        content = self.content(Address("rsp", 0))
        self.memory.move_top(self.memory.top + 8)
        self.write(target, content)

    def _sum(self, a: Operand, b: Operand, carry: Word, sign: int = 1) -> tuple[Word, Word]:
        return self.words.wrap(combine([(1, self.word(a)), (sign, self.word(b)), (sign, carry)]), sign)

    def _add_or_subtract(self, target: Operand, source: Operand, carry: Word, sign: int) -> Results:
        if target == "rsp" and isinstance(source, int) and carry is self.zero:
            self.memory.move_top(self.memory.top + sign * source)
            self.flags = {}
            return ()
        total, carry = self._sum(target, source, carry, sign)
        return self.result(target, total, CF=carry)

    def do_add(self, target: Operand, source: Operand) -> Results:
        return self._add_or_subtract(target, source, self.zero, 1)

    def do_adc(self, target: Operand, source: Operand) -> Results:
        return self._add_or_subtract(target, source, self.flag("CF"), 1)

    def do_sub(self, target: Operand, source: Operand) -> Results:
        return self._add_or_subtract(target, source, self.zero, -1)

    def do_sbb(self, target: Operand, source: Operand) -> Results:
        if target == source:  # the old value drops out, so it may be undefined
            mask = self.words.mask(self.flag("CF"))
            return self.result(
                target, self._low_half(mask) if target in LOW_HALVES else mask, CF=self.flag("CF")
            )
        return self._add_or_subtract(target, source, self.flag("CF"), -1)

    def do_cmp(self, a: Operand, b: Operand) -> None:
        self.flags = {"CF": self._sum(a, b, self.zero, -1)[1]}
        if self.word(b).is_constant:
            self.flags["NZ"] = self.words.differs(self.word(a), self.word(b).low)

    def do_adcx(self, target: Operand, source: Operand, flag: str = "CF") -> Results:
        total, self.flags[flag] = self._sum(target, source, self.flag(flag))
        self.write(target, total)
        return total, self.flags[flag]

    def do_adox(self, target: Operand, source: Operand) -> Results:
        return self.do_adcx(target, source, "OF")

    def do_neg(self, target: Operand) -> Results:
        negated, nonzero = operations.negate(self.words, self.word(target))
        return self.result(target, negated, CF=nonzero)

    def do_not(self, target: Operand) -> Results:
        word = operations.invert(self.words, self.word(target))
        self.write(target, word)
        return (word,)

    def _product(self, a: Operand, b: Operand) -> tuple[Word, Word]:
        low, high = self.words.wrap(self.words.product(self.word(a), self.word(b)))
        return high, low

    def do_mulx(self, high_target: Operand, low_target: Operand, source: Operand) -> Results:
        high, low = self._product("rdx", source)
        self.write(low_target, low)
        self.write(high_target, high)
        return high, low

    def do_mul(self, source: Operand) -> Results:
        high, low = self._product("rax", source)
        self.write("rax", low)
        return *self.result("rdx", high), low

    def do_imul(self, target: Operand, *factors: Operand) -> Results:
        return self.result(target, self._product(*(target, *factors)[-2:])[1])

    def do_and(self, target: Operand, source: Operand) -> Results:
        return self.result(
            target,
            operations.both(self.words, self.word(target), self.word(source)),
            CF=self.zero,
            OF=self.zero,
        )

    def do_test(self, a: Operand, b: Operand) -> None:
        nonzero = self.words.nonzero([operations.both(self.words, self.word(a), self.word(b))])
        self.flags = {"CF": self.zero, "OF": self.zero, "NZ": nonzero}

    def do_or(self, target: Operand, source: Operand) -> Results:
        word = operations.either(self.words, self.word(target), self.word(source))
        return self.result(target, word, CF=self.zero, OF=self.zero)

    def do_xor(self, target: Operand, source: Operand) -> Results:
        word = (
            self.zero
            if target == source
            else self.words.bitwise(operator.xor, self.word(target), self.word(source))
        )
        return self.result(target, word, CF=self.zero, OF=self.zero)

    def _funnel(self, target: Operand, high: Word, low: Word, count: int) -> Results:
        return self.result(target, operations.funnel(self.words, high, low, count))

    def do_shl(self, target: Operand, count: int) -> Results:
        return self.result(target, operations.shift_left(self.words, self.word(target), count))

    def do_shr(self, target: Operand, count: int) -> Results:
        return self.result(target, operations.shift_right(self.words, self.word(target), count))

    def do_sar(self, target: Operand, count: int) -> Results:
        word = self.word(target)
        dropped = {"CF": self.words.defined(self.words.field(word, 0, 1), 0, 1)} if count == 1 else {}
        return self.result(target, operations.shift_signed(self.words, word, count), **dropped)

    def do_shld(self, target: Operand, source: Operand, count: int) -> Results:
        return self._funnel(target, self.word(target), self.word(source), 64 - count)

    def do_shrd(self, target: Operand, source: Operand, count: int) -> Results:
        return self._funnel(target, self.word(source), self.word(target), count)

    def _move_if(self, flag: str, is_set: bool, target: Operand, source: Operand) -> Results:
        if_clear, if_set = (target, source) if is_set else (source, target)
        word = self.words.choose(self.flag(flag), self.word(if_clear), self.word(if_set))
        self.write(target, word)
        return (word,)

    do_cmovc = do_cmovb = do_cmovnae = partialmethod(_move_if, "CF", True)
    do_cmovnc = do_cmovnb = do_cmovae = partialmethod(_move_if, "CF", False)
    do_cmovnz = do_cmovne = partialmethod(_move_if, "NZ", True)
    do_cmovz = do_cmove = partialmethod(_move_if, "NZ", False)
