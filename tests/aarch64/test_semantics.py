"""The prover's reading of each instruction against qemu, on constants and on unknowns.

Short random programs record the registers, two words of memory and the flags after each instruction.
"""

import ctypes
import functools
import random

import pytest

from ecgen.prove.aarch64.gas import read_gas
from ecgen.prove.aarch64.processor import FORMS, AArch64State
from ecgen.prove.aarch64.stepper import ROUTINE_FORMS, AArch64Stepper
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedAbi
from ecgen.prove.core.memory import ArgumentMemory, Pointer, SpecifiedArgument
from ecgen.prove.core.tracer import Tracer
from ecgen.prove.core.words import WORD
from support.aarch64 import file_of, server_of
from support.witnessed import Witnessed

REGISTERS = ("x3", "x4", "x5", "x6")
FLAG_BITS = {"C": 29, "Z": 30}
EDGES = (0, 1, 2, 19, 63, 2**32 - 1, 2**32, 2**63 - 1, 2**63, 2**63 + 1, WORD - 19, WORD - 2, WORD - 1)
CELLS = SpecifiedArgument("cells", "output", 2, WORD**2 - 1)
RECORD = len(REGISTERS) + CELLS.words + 1
# The sequences in which the prover keeps more than an interval.
IDIOMS = (
    ("subs x3, x3, x4", "csetm x5, cc", "and x6, x6, x5"),
    ("orr x3, x3, x4", "negs xzr, x3", "csel x5, x5, x6, cc", "csel x4, x4, xzr, cs"),
    ("lsr x3, x3, #9", "lsl x5, x4, #55", "orr x5, x5, x3", "lsl x6, x4, #54", "orr x6, x3, x6"),
    ("lsr x3, x3, #9", "orr x3, x3, x4, lsl #55", "lsr x5, x5, #9", "orr x5, x5, x4, lsl #54"),
    ("mul x5, x3, x4", "umulh x6, x4, x3", "adc x6, x6, xzr"),
    ("subs x3, x3, x4", "cset x5, cs", "negs xzr, x5", "adcs x6, x6, x4", "sbcs x6, x6, x3"),
    ("asr x3, x3, #63", "and x4, x4, x3", "cmp x5, #19", "csel x5, x5, x6, ne"),
    ("mov x3, #0xffffffffffff0013", "movk x3, #7, lsl #32", "movk x3, #9"),
)


def shapes(forms):
    """Addresses, the stack pointer and jumps are left to the tests of whole functions."""
    return [(m, form) for m, own in forms.items() for form in own if form and not set(form) & set("sPOt")]


def random_instruction(rng, mnemonic, form):
    numbers = {
        "lsl lsr asr extr": (1, 2, 31, 32, 33, 63),
        "and orr eor tst": (1, 0xFF, 2**32 - 1, 2**63 - 1, WORD - 2**32 + 1, 0x5555555555555555),
        "mov": (*EDGES[:9], WORD - 19, -1),
        "movk": (0, 1, 0xFFFF),
    }
    immediates = next((x for key, x in numbers.items() if mnemonic in key.split()), (0, 1, 19, 4095, 4096))
    shifts = [f"{kind} #{count}" for kind in ("lsl", "lsr", "asr") for count in (1, 4, 32, 63)]
    offsets = {"ldp": [0], "stp": [0], "ldrb": range(16), "strb": range(16)}.get(mnemonic, [0, 8])
    choices = {
        "r": (*REGISTERS, *REGISTERS, *["xzr"] * ("i" not in form)),
        "w": ["w" + register[1:] for register in REGISTERS],
        "m": [f"[x0, #{offset}]" for offset in offsets],
        "i": [f"#{number}" for number in immediates],
        "<": ("lsl #16", "lsl #48") if mnemonic == "movk" else shifts,
        "c": ("cs", "cc", "hs", "lo", "eq", "ne"),
    }
    return f"{mnemonic} {', '.join(rng.choice(choices[letter]) for letter in form)}"


@functools.cache
def parsed(line):
    return read_gas(file_of({"f": f"{line}\nret"})).functions["f"].body[0]


def run_kernel(program, numbers, symbolic):
    """The inputs, the words, and each state. `numbers` are the registers, the cells and the flags, or their bounds."""
    words = Witnessed()
    memory = ArgumentMemory(words, [CELLS], {}, must_probe=True)
    cpu = AArch64State(words, memory, [CELLS], StatedAbi())
    inputs = list(map(words.unknown if symbolic else words.constant, numbers))
    cpu.registers.held.update(zip(REGISTERS, inputs, strict=False))
    memory.cells[CELLS] = inputs[len(REGISTERS) : -len(FLAG_BITS)]
    cpu.flags = {flag: (bit, True) for flag, bit in zip(FLAG_BITS, inputs[-len(FLAG_BITS) :], strict=True)}
    states = []
    for line in program:
        cpu.execute(parsed(line))
        states.append(([*map(cpu.registers.get, REGISTERS), *memory.cells[CELLS]], dict(cpu.flags)))
    return inputs, words, states


def run_routine(program, numbers):
    tracer, cells = Tracer([CELLS], 0, must_probe=True), [Pointer(CELLS, 0), Pointer(CELLS, 8)]
    stepper = AArch64Stepper(tracer, StatedAbi())
    stepper.registers.update(zip(REGISTERS, numbers, strict=False))
    for cell, number in zip(cells, numbers[len(REGISTERS) :], strict=False):
        tracer.areas.store(cell, number, 8)
    for line in program:
        stepper.execute(parsed(line))
        yield [*map(stepper.get, REGISTERS), *(tracer.areas.load(cell, 8) for cell in cells)], stepper.flags


def is_understood(program):
    try:
        run_kernel(program, [WORD - 1] * (RECORD - 1) + [1, 1], symbolic=True)
    except NotProved:
        return False
    return True


@functools.cache
def programs():
    """For each shape, the instruction alone, then after others."""
    rng, made = random.Random(1), {"idioms": list(IDIOMS)}
    for mnemonic, form in shapes(FORMS):
        own = made.setdefault(mnemonic, [])
        for count in range(8):
            while True:
                program = [random_instruction(rng, *rng.choice(shapes(FORMS))) for _ in range(count // 2)]
                program += [f"mov {register}, #-19" for register in REGISTERS if mnemonic == "movk"]
                program.append(random_instruction(rng, mnemonic, form))
                if is_understood(program):
                    break
            own.append(tuple(program))
    lines = (random_instruction(rng, *shape) for shape in shapes(ROUTINE_FORMS) for _ in range(6))
    made["routines"] = [(line,) for line in lines if not line.startswith("ldp") or is_understood([line])]
    return made


def recorder(program):
    """f(cells, record, given), where `given` holds the registers and then the flags."""
    lines = ["ldp x3, x4, [x2]", "ldp x5, x6, [x2, #16]", "ldr x9, [x2, #32]", "msr nzcv, x9"]
    for line in program:
        lines += [line, "ldp x7, x8, [x0]", "mrs x9, nzcv", *(f"str x{n}, [x1], #8" for n in range(3, 10))]
    return "\n".join([*lines, "ret"])


@functools.cache
def recorders():
    symbols = {each: f"p{i}" for i, each in enumerate(each for own in programs().values() for each in own)}
    bodies = {symbol: recorder(each) for each, symbol in symbols.items()}
    return server_of(file_of(bodies), list(bodies)), symbols


def recorded(program, numbers):
    server, symbols = recorders()
    *words, carry, zero = numbers
    given = (ctypes.c_uint64 * 5)(*words[:4], carry << FLAG_BITS["C"] | zero << FLAG_BITS["Z"])
    record = (ctypes.c_uint64 * (RECORD * len(program)))()
    server.call(symbols[program], (ctypes.c_uint64 * 2)(*words[4:]), record, given)
    for start in range(0, len(record), RECORD):
        *contents, flags = record[start : start + RECORD]
        yield contents, {flag: flags >> bit & 1 for flag, bit in FLAG_BITS.items()}


def draw(rng, highs):
    return [min(high, rng.choice([*EDGES, rng.randint(0, high), high])) for high in highs]


@pytest.mark.parametrize("key", ["idioms", *dict(shapes(FORMS))])
def test_a_kernels_instruction_means_what_qemu_does(key):
    rng = random.Random(key)
    for program in programs()[key]:
        for trial in range(24 if key == "idioms" else 6):
            highs = [rng.choice([WORD - 1] * 3 + [1, 2**32, 2**63]) for _ in range(RECORD - 1)] + [1, 1]
            numbers = [*draw(rng, highs[:-2]), rng.randrange(2), rng.randrange(2)]
            inputs, words, states = run_kernel(program, highs if trial % 3 else numbers, bool(trial % 3))
            value = words.values(dict(zip(inputs, numbers, strict=True)))
            for (contents, flags), (real, real_flags) in zip(states, recorded(program, numbers), strict=True):
                assert [value[word] for word in contents] == real, (program, numbers)
                for flag, (bit, where_set) in flags.items():
                    assert (value[bit] == where_set) == real_flags[flag], (program, numbers, flag)


def test_a_routines_instruction_means_what_qemu_does():
    rng = random.Random(1)
    for program in programs()["routines"]:
        for _ in range(6):
            is_count = program[0].startswith("lsr") and "#" not in program[0]
            numbers = [*draw(rng, [63 if is_count else WORD - 1] * (RECORD - 1)), 0, 0]
            pairs = zip(run_routine(program, numbers), recorded(program, numbers), strict=True)
            for (contents, flags), (real, real_flags) in pairs:
                assert contents == real and flags.items() <= real_flags.items(), (program, numbers)
