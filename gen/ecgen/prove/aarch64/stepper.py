"""Runs the instructions of a *routine*, a function of loops and calls, as operations of core/tracer.py."""

from collections.abc import Sequence

from ecgen.prove.aarch64.operands import AArch64Forms, with_quarter
from ecgen.prove.aarch64.processor import HINTS
from ecgen.prove.aarch64.registers import ARGUMENTS, Registers, callee_of
from ecgen.prove.core.areas import Held
from ecgen.prove.core.listing import Address, JumpOperand, NotProved, Operand, ParsedInstruction
from ecgen.prove.core.machine import Stepper
from ecgen.prove.core.manifest import StatedAbi
from ecgen.prove.core.memory import Pointer
from ecgen.prove.core.tracer import Tracer
from ecgen.prove.core.words import WORD

ROUTINE_FORMS = AArch64Forms(
    "a routine",
    {  # operands.py explains the letters
        HINTS: ("",),
        "mov": ("rr", "ri", "rs", "sr"),
        "movk": ("ri", "ri<"),
        "ldr str": ("rm",),
        "ldrb strb": ("wm",),
        "ldp stp": ("rrm",),
        "add sub": ("rrr", "rri", "rsi", "ssi"),
        "and eor lsr": ("rrr", "rri"),
        "mul": ("rrr",),
        "cmp": ("rr", "ri"),
        "b.eq b.ne": ("t",),
        "cbz cbnz": ("rt",),
    },
)


def _whole(register: Operand) -> str:
    assert isinstance(register, str)
    return "x" + register[1:] if register[0] == "w" else register


class AArch64Stepper(Stepper):
    entry = 0
    callee = staticmethod(callee_of)

    def __init__(self, tracer: Tracer, abi: StatedAbi) -> None:
        self.tracer, self.areas = tracer, tracer.areas
        self.file = Registers[Held](tracer.passed, 0, abi, self.areas, lambda at: self.areas.load(at, 8))
        for index, held in enumerate(tracer.passed[len(ARGUMENTS) :]):
            self.areas.receive(8 * index, held)
        self.registers = self.file.held
        self.flags = {}  # Z after cmp

    def get(self, operand: Operand) -> Held:
        if isinstance(operand, int):
            return operand % WORD
        return self.registers[operand] if operand in self.registers else self.file.get(_whole(operand))

    def execute(self, instruction: ParsedInstruction) -> str | None:
        mnemonic, operands = instruction.mnemonic, instruction.operands
        ROUTINE_FORMS.check(mnemonic, operands)
        last = operands[-1] if operands else None
        if isinstance(last, Address):
            self.transfer(mnemonic, operands[:-1], last)
        elif isinstance(last, JumpOperand):
            if mnemonic in ("cbz", "cbnz"):
                return (
                    last.name if self.tracer.equal(self.get(operands[0]), 0) == (mnemonic == "cbz") else None
                )
            if "Z" not in self.flags:
                raise NotProved("it reads the flag Z, which is undefined here")
            return last.name if self.flags["Z"] == (mnemonic == "b.eq") else None
        elif last is None:
            self.file.hint(mnemonic)
        elif mnemonic == "mov":
            self.file.put(str(operands[0]), self.get(last))
        elif mnemonic == "movk":
            if not isinstance(number := self.get(operands[0]), int):
                raise NotProved("`movk` is known only on a constant")
            self.file.put(str(operands[0]), with_quarter(number, *operands[1:]))
        elif mnemonic == "cmp":
            self.flags["Z"] = self.tracer.equal(self.get(operands[0]), self.get(last))
        else:
            self.file.put(str(operands[0]), self.compute(mnemonic, self.get(operands[1]), self.get(last)))
        self.file.check_frame_pointer()
        return None

    def transfer(self, mnemonic: str, registers: Sequence[Operand], address: Address) -> None:
        base, size = self.get(address.base), 1 if mnemonic.endswith("b") else 8
        for index, register in enumerate(registers):
            pointer = self.tracer.pointer(base, address.offset + 8 * index)
            if mnemonic.startswith("ld"):
                self.file.put(_whole(register), self.areas.load(pointer, size))
            else:
                self.areas.store(pointer, self.get(register), size)

    def arguments(self, count: int) -> tuple[list[Held], int]:
        offsets = range(0, 8 * (count - len(ARGUMENTS)), 8)
        stacked = [self.areas.load(Pointer(None, self.areas.top + offset), 8) for offset in offsets]
        return [*map(self.get, ARGUMENTS[:count]), *stacked], 8 * len(stacked)

    def resume(self, is_exported: bool, result: Held | None) -> None:
        self.file.after_call(is_exported)
        self.flags = {}
        if result is not None:
            self.file.put("x0", result)
        self.file.check_frame_pointer()

    def result(self) -> Held:
        return self.get("x0")

    def leave(self, instruction: ParsedInstruction, is_exported: bool) -> None:
        self.file.check_return(instruction, is_exported)
