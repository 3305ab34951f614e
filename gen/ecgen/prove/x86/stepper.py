"""Runs the instructions of a *routine*, a function of loops and calls, as operations of core/tracer.py."""

from ecgen.prove.core.areas import Held
from ecgen.prove.core.listing import Address, JumpOperand, NotProved, Operand, ParsedInstruction
from ecgen.prove.core.machine import Stepper
from ecgen.prove.core.manifest import StatedAbi
from ecgen.prove.core.memory import Pointer, Untouchable
from ecgen.prove.core.tracer import Tracer
from ecgen.prove.core.words import WORD
from ecgen.prove.x86.abi import callee_of, check_call_alignment, check_frame_pointer, check_return, kept_by
from ecgen.prove.x86.operands import X86Forms
from ecgen.prove.x86.registers import ARGUMENT_REGISTERS, CALLEE_SAVED, LOW_BYTE, LOW_HALVES

ROUTINE_FORMS = X86Forms(
    "a routine",
    {  # operands.py explains the letters
        "nop endbr64": ("",),
        "mov": ("rr", "rm", "mr", "ri", "mi", "hi", "Mb"),
        "movzx": ("rM",),
        "lea": ("rm",),
        "add adc and xor cmp": ("rr", "ri"),
        "sub shr": ("ri",),
        "imul": ("rri",),
        "bt": ("rr",),
        "push pop": ("r",),
        "je jz jne jnz": ("t",),
    },
)
_TOP = Address("rsp", 0)


class X86Stepper(Stepper):
    entry = 8
    first_stacked = 8  # above the return address
    aligns_calls = True  # whether a callee may rely on the stack's alignment
    callee = staticmethod(callee_of)

    def __init__(self, tracer: Tracer, abi: StatedAbi) -> None:
        self.tracer, self.areas, self.abi = tracer, tracer.areas, abi
        self.registers: dict[str, Held] = {name: Untouchable(name) for name in CALLEE_SAVED}
        self.registers.update(zip(ARGUMENT_REGISTERS, tracer.passed, strict=False))
        for index, held in enumerate(tracer.passed[len(ARGUMENT_REGISTERS) :]):
            self.areas.receive(self.first_stacked + 8 * index, held)
        self.flags: dict[str, Held] = {}  # CF after bt, ZF after cmp

    def pointer(self, address: Address) -> Pointer:
        if address.base == "rsp":
            return Pointer(None, self.areas.top + address.offset)
        return self.tracer.pointer(self.get(address.base), address.offset)

    def get(self, operand: Operand) -> Held:
        if isinstance(operand, str):
            if operand in self.registers:
                return self.registers[operand]
            if operand == "rsp":
                return Pointer(None, self.areas.top)
            if operand == LOW_BYTE and "rax" in self.registers:
                return self.registers["rax"]
            raise NotProved(f"it reads {operand}, which is undefined")
        if isinstance(operand, Address):
            return self.areas.load(self.pointer(operand), operand.size)
        assert isinstance(operand, int)
        return operand % WORD

    def put(self, operand: Operand, held: Held) -> None:
        if isinstance(operand, Address):
            self.areas.store(self.pointer(operand), held, operand.size)
            return
        assert isinstance(operand, str)
        register = LOW_HALVES.get(operand, operand)
        if register in self.abi.reserved:
            raise NotProved(f"it changes the reserved register {register}")
        if register != "rsp":
            self.registers[register] = held
        elif isinstance(held, Pointer) and not held.argument:
            self.areas.move_top(held.offset)
        else:
            raise NotProved("rsp leaves the stack")

    def flag(self, name: str) -> Held:
        if name not in self.flags:
            raise NotProved(f"it reads {name}, which is undefined here")
        return self.flags[name]

    def execute(self, instruction: ParsedInstruction) -> str | None:
        mnemonic, operands = instruction.mnemonic, instruction.operands
        ROUTINE_FORMS.check(mnemonic, operands)
        match mnemonic:
            case "mov" | "movzx":
                self.put(operands[0], self.get(operands[1]))
            case "lea":
                assert isinstance(operands[1], Address)
                self.put(operands[0], self.pointer(operands[1]))
            case "push":
                held = self.get(operands[0])
                self.areas.move_top(self.areas.top - 8)
                self.put(_TOP, held)
            case "pop":
                held = self.get(_TOP)
                self.areas.move_top(self.areas.top + 8)
                self.put(operands[0], held)
            case "cmp":
                self.flags = {"ZF": self.tracer.equal(self.get(operands[0]), self.get(operands[1]))}
            case "bt":
                self.flags = {"CF": self.tracer.bits(self.get(operands[0]), self.get(operands[1]), 1)}
            case "je" | "jz" | "jne" | "jnz":
                assert isinstance(operands[0], JumpOperand)
                return operands[0].name if self.flag("ZF") == (mnemonic in ("je", "jz")) else None
            case "adc":
                total = self.compute("add", self.get(operands[0]), self.get(operands[1]))
                self.put(operands[0], self.compute("add", total, self.flag("CF")))
                self.flags = {}
            case _ if operands:
                self.put(operands[0], self.compute(mnemonic, self.get(operands[-2]), self.get(operands[-1])))
                self.flags = {}
        if self.abi.keep_frame_pointer:
            self.check_frame_pointer()
        return None

    def check_frame_pointer(self) -> None:
        if self.abi.keep_frame_pointer and self.registers["rbp"] != Untouchable("rbp"):
            check_frame_pointer(self.registers["rbp"], self.areas.load(Pointer(None, -8), 8))

    def arguments(self, count: int) -> tuple[list[Held], int]:
        if self.aligns_calls:
            check_call_alignment(self.areas.top)
        stacked = [Address("rsp", 8 * index) for index in range(count - len(ARGUMENT_REGISTERS))]
        places: list[Operand] = [*ARGUMENT_REGISTERS[:count], *stacked]
        return [self.get(place) for place in places], 8 * len(stacked)

    def resume(self, is_exported: bool, result: Held | None) -> None:
        kept = kept_by(self.abi, is_exported)
        self.registers = {name: held for name, held in self.registers.items() if name in kept}
        self.flags = {}
        if result is not None:
            self.registers["rax"] = result
        self.check_frame_pointer()

    def result(self) -> Held:
        return self.get("rax")

    def leave(self, instruction: ParsedInstruction, is_exported: bool) -> None:
        check_return(instruction, self.areas.top, self.registers, kept_by(self.abi, is_exported))
