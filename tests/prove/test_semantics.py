"""The prover's instructions against this processor, on constants and on unknowns.

Short random programs are assembled in both syntaxes, and record the registers, a word of memory and the flags
after each instruction. Whatever the prover says of a word (interval, definition, mask) must hold of that record.
"""

import ctypes
import functools
import random

import pytest

from ecgen.prove.core.listing import Address, NotProved, ParsedInstruction
from ecgen.prove.core.manifest import StatedAbi
from ecgen.prove.core.memory import ArgumentMemory, Pointer, SpecifiedArgument
from ecgen.prove.core.words import WORD
from ecgen.prove.x86.gas import read_gas
from ecgen.prove.x86.nasm import read_nasm
from ecgen.prove.x86.processor import FORMS, NEEDS_ADX, X86State
from ecgen.toolchain.build import Toolchain, run_tool
from support.libraries import HAS_ADX, generated, scratch
from support.proofs import nasm_file
from support.witnessed import Witnessed

REGISTERS = ("rax", "rcx", "rdx", "r8")
CELL = Address("rdi", 0)
PLACES = (*REGISTERS, CELL)
FLAG_BITS = {"CF": 0, "NZ": 6, "OF": 11}
EDGES = (0, 1, 2, 189, 2**31, 2**32 - 1, 2**32, 2**63 - 1, 2**63, 2**63 + 1, WORD - 189, WORD - 2, WORD - 1)
SHAPES = [(m, form) for m, forms in FORMS.items() for form in forms if HAS_ADX or m not in NEEDS_ADX]
PROGRAMS_PER_SHAPE = 8
# The sequences in which the prover keeps more than an interval.
IDIOMS = (
    [("sbb", "rax", "rax"), ("and", "rcx", "rax"), ("and", "rax", 189)],
    [("or", "rax", "rcx"), ("or", "rax", CELL), ("neg", "rax"), ("cmovc", "rdx", "r8")],
    [("shr", "rax", 63), ("neg", "rax"), ("and", "rax", "rdx")],
    [("lea", "rcx", Address("rax", 189)), ("cmovc", "rax", "rcx"), ("lea", "rdx", Address("r8", -(2**31)))],
    [("sar", "rax", 63), ("and", "rax", "rdx")],
    [("sar", "rax", 1), ("cmovnc", "rcx", "rdx"), ("sbb", "r8", 0), ("cmovc", "rdx", "rax")],
    [("cmp", "rax", 189), ("cmovz", "rcx", "rdx"), ("cmovnz", "r8", CELL)],
    [("cmp", "rax", -1), ("cmove", "rcx", "rdx"), ("test", "rax", "rax"), ("cmovne", "r8", CELL)],
    [("shld", "rcx", "rax", 3), ("mov", "r8", 2**61 - 1), ("and", "rax", "r8"), ("and", "rdx", -1)],
    [("xor", "eax", "eax"), ("adc", "rax", 0), ("imul", "rax", "rcx"), ("mul", "rax")],
)


def spell_nasm(mnemonic, *operands):
    spelled = (f"qword [{x.base}{x.offset:+}]" if isinstance(x, Address) else str(x) for x in operands)
    return f"{mnemonic} {', '.join(spelled)}"


def spell_gas(mnemonic, *operands):
    spelled = (
        f"{x.offset}(%{x.base})" if isinstance(x, Address) else f"${x}" if isinstance(x, int) else f"%{x}"
        for x in reversed(operands)
    )
    needs_size = CELL in operands and not any(isinstance(x, str) for x in operands)
    return f"{mnemonic}{'q' * needs_size} {', '.join(spelled)}"


def random_instruction(rng, mnemonic, form):
    if mnemonic.startswith(("sh", "sar")):
        immediates = (1, 2, 31, 32, 33, 62, 63)
    elif mnemonic == "mov" and form != "mi":
        immediates = (0, 1, 2**31, 2**32 - 1) if form == "hi" else (*EDGES, -1, -(2**63))
    else:
        immediates = (0, 1, -1, 127, 128, 189, 255, 2**31 - 1, -(2**31))
    choices = {"r": REGISTERS, "m": [CELL], "i": immediates, "h": [rng.choice(("eax", "ecx", "r8d"))]}
    return (mnemonic, *(rng.choice(choices[letter]) for letter in form))


class Model(X86State):
    """Starts from constants, or from unknowns up to these numbers."""

    def __init__(self, numbers, flags, symbolic):
        words, argument = Witnessed(), SpecifiedArgument("cell", "output", 1, WORD - 1)
        super().__init__(words, ArgumentMemory(words, [argument], {}), [argument], StatedAbi())
        make = words.unknown if symbolic else words.constant
        self.inputs = [*map(make, numbers), *map(make, flags)]
        for place, word in zip(PLACES, self.inputs, strict=False):
            self.write(place, word)
        self.flags = dict(zip(FLAG_BITS, self.inputs[len(PLACES) :], strict=True))
        self.do_push("rdx")

    def run(self, program):
        states = []
        for mnemonic, *operands in program:
            self.execute(ParsedInstruction(mnemonic, tuple(operands), (), 0))
            states.append(([self.content(place) for place in PLACES], dict(self.flags)))
        return states


def is_understood(program):
    try:
        Model([WORD - 1] * len(PLACES), [1] * len(FLAG_BITS), symbolic=True).run(program)
    except NotProved:
        return False
    return True


@functools.cache
def programs():
    """For each shape, the instruction alone, then after others."""
    rng, made = random.Random(1), {"idioms": list(IDIOMS)}
    for mnemonic, form in SHAPES:
        own = made.setdefault(mnemonic, [])
        for count in range(PROGRAMS_PER_SHAPE):
            while True:
                program = [random_instruction(rng, *rng.choice(SHAPES)) for _ in range(count // 2)]
                program.append(random_instruction(rng, mnemonic, form))
                if is_understood(program):
                    break
            own.append(program)
    return made


def recorder(symbol, program, spell, export):
    """f(cell, record, given), where `given` holds the registers and then the flags."""
    lines = [spell("mov", "r11", "rsp"), spell("mov", "r10", "rdx")]
    lines += [spell("mov", register, Address("r10", 8 * i)) for i, register in enumerate(REGISTERS)]
    lines += [spell("push", "rdx"), spell("push", Address("r10", 8 * len(REGISTERS))), "popfq"]
    for step, instruction in enumerate(program):
        lines += [spell(*instruction), spell("mov", "r9", CELL), "pushfq", spell("pop", "r10")]
        for index, register in enumerate((*REGISTERS, "r9", "r10")):
            lines.append(spell("mov", Address("rsi", 8 * (6 * step + index)), register))
    return "\n".join([export.format(symbol), f"{symbol}:", *lines, spell("mov", "rsp", "r11"), "ret\n"])


@functools.cache
def recorders():
    folder = scratch()
    listed = [(f"{key}_{i}", each) for key, own in programs().items() for i, each in enumerate(own)]
    nasm = "".join(recorder(f"nasm_{name}", each, spell_nasm, "global {}") for name, each in listed)
    gas = "".join(recorder(f"gas_{name}", each, spell_gas, ".globl {}") for name, each in listed)
    (folder / "a.asm").write_text(nasm)
    (folder / "b.s").write_text(gas)
    run_tool(["nasm", "-f", "elf64", "-o", folder / "a.o", folder / "a.asm"])
    Toolchain().compile(
        "-shared", "-Wl,-z,noexecstack", "-o", folder / "r.so", folder / "a.o", folder / "b.s"
    )
    return ctypes.CDLL(str(folder / "r.so"))


def compare(model, states, name, numbers, flags):
    value = model.words.values(dict(zip(model.inputs, [*numbers, *flags], strict=True)))
    rflags = sum(
        (bit ^ (flag == "NZ")) << FLAG_BITS[flag] for flag, bit in zip(FLAG_BITS, flags, strict=True)
    )
    for syntax in ("nasm", "gas"):
        cell, record = ctypes.c_uint64(numbers[-1]), (ctypes.c_uint64 * (6 * len(states)))()
        given = (ctypes.c_uint64 * 5)(*numbers[:-1], rflags)
        recorders()[f"{syntax}_{name}"](ctypes.byref(cell), record, given)
        for step, (contents, known_flags) in enumerate(states):
            *real, real_flags = record[6 * step : 6 * step + 6]
            address = ctypes.addressof(cell)
            assert [address + x.offset if isinstance(x, Pointer) else value[x] for x in contents] == real
            for flag, word in known_flags.items():
                assert value[word] == (real_flags >> FLAG_BITS[flag] & 1) ^ (flag == "NZ"), flag


def draw(rng, highs):
    return [min(high, rng.choice([*EDGES, high, high, rng.randint(0, high)])) for high in highs]


KEYS = ["idioms", *dict.fromkeys(mnemonic for mnemonic, _ in SHAPES)]


@pytest.mark.parametrize("key", KEYS)
def test_on_constants(key):
    rng = random.Random(key)
    for index, program in enumerate(programs()[key]):
        for _ in range(20):
            numbers, flags = draw(rng, [WORD - 1] * len(PLACES)), [rng.randrange(2) for _ in FLAG_BITS]
            model = Model(numbers, flags, symbolic=False)
            compare(model, model.run(program), f"{key}_{index}", numbers, flags)


@pytest.mark.parametrize("key", KEYS)
def test_on_unknowns(key):
    rng = random.Random(key)
    for index, program in enumerate(programs()[key]):
        for choices in ([WORD - 1], (WORD - 1, 1), EDGES):
            highs = [rng.choice(choices) for _ in PLACES]
            model = Model(highs, [1] * len(FLAG_BITS), symbolic=True)
            states = model.run(program)
            for _ in range(15):
                compare(
                    model, states, f"{key}_{index}", draw(rng, highs), [rng.randrange(2) for _ in FLAG_BITS]
                )


def test_both_readers_see_the_instructions_that_were_run():
    instructions = [each for own in programs().values() for program in own for each in program]
    nasm = nasm_file({"f": "\n".join([*(spell_nasm(*each) for each in instructions), "ret"])})
    real = (
        generated(prime="7", name="n", only=("fe_add",), targets=("x86-64",))[0] / "n_x86_64.S"
    ).read_text()
    macros = real[: real.index("\n.text\n")]
    gas = "\n".join([macros, ".text", "f:", *(spell_gas(*each) for each in instructions), "ret", "#endif"])
    for listing in (read_nasm(nasm), read_gas(gas)):
        assert [(each.mnemonic, *each.operands) for each in listing.functions["f"].body[:-1]] == instructions
