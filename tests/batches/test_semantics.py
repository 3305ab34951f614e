"""The prover's AVX-512 instructions against a processor's: this one's if it has IFMA, and else that of Bochs.

Random programs run on unknowns, and store each result. For each lane's inputs, every integer that the prover made gets
the value of its definition. That must fit all else that the prover says of it, and be what the processor stored.
"""

import ctypes
import functools
import random
import re
import struct
from collections import Counter

import pytest

from ecgen.prove.core.kernel import Setting
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedAbi
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.instances.integers import Integers
from ecgen.prove.instances.ports import LANES, BatchPort
from ecgen.prove.instances.vectors import Vectors
from ecgen.prove.packed.vectors import PackedVectors
from ecgen.prove.x86 import wide_vectors
from ecgen.prove.x86.machine import X86
from ecgen.prove.x86.nasm import read_nasm
from ecgen.prove.x86.vector_frame import form_of
from support import bare_metal
from support.lanes import assemble, load
from support.libraries import VECTOR_PATHS, WORD
from support.proofs import nasm_file

DIGIT = 2**52
INPUTS, STEPS, REGISTERS = 4, 30, (0, 1, 2, 15, 16, 31)
ODD = 0x9E3779B97F4A7
UNIFORM = [
    0,
    1,
    2,
    7,
    64,
    2**12,
    2**40 - 1,
    DIGIT - 1,
    DIGIT,
    2**63 - 1,
    2**63,
    WORD - 1,
    ODD,
    ODD + 3 * DIGIT,
]
UNIFORM += [-pow(ODD, -1, DIGIT) % DIGIT]
PERMUTATIONS = [[*range(8)], [*range(8, 16)], [0, 8, 1, 9, 2, 10, 3, 11], [16, 33, WORD - 1, 2**63] * 2]
COUNTS = [[1] * LANES, [7] * LANES, [0, 64, 52, 1, 63, 64, 0, 12]]
MASKS = [[0] * LANES, [WORD - 1] * LANES, [0, WORD - 1, WORD - 1, 0, 0, 0, WORD - 1, 0]]
ROWS = [[word] * LANES for word in UNIFORM] + PERMUTATIONS + COUNTS + MASKS
# The operand that must be a constant, and constants that serve.
NEEDED = {
    **dict.fromkeys(("vpermq", "vpermt2q"), (1, PERMUTATIONS)),
    "vpandq": (1, [[mask] * LANES for mask in (1, 7, 2**40 - 1, DIGIT - 1, 2**63 - 1)]),
    "vpsllvq": (2, COUNTS),
    "vpternlogq": (1, MASKS),
}
TABLE = "t_constants:\n" + "\n".join(f"dq {', '.join(map(hex, row))}" for row in ROWS)


def constant(word):
    return f"[rel t_constants+{64 * UNIFORM.index(word)}]"


# Sequences that the prover knows more of than their single instructions, and that chance would seldom make.
IDIOMS = [
    # A Montgomery step, which clears the low digit.
    f"vpxorq b, b, b; vpmadd52luq b, a, {constant(UNIFORM[-1])}; vpmadd52luq a, b, {constant(ODD)}; "
    f"vpandq b, a, {constant(DIGIT - 1)}; vpsrlq a, a, 52",
    # The low digits of x and of -x - 1.
    f"vmovdqu64 b, {constant(WORD - 1)}; vpsubq b, b, a; vpandq a, a, {constant(DIGIT - 1)}; "
    f"vpandq b, b, {constant(DIGIT - 1)}",
    # Choices by a sign and by a bit, and a part of what was chosen.
    f"vpsubq a, a, b; vpsraq a, a, 63; vpternlogq b, a, c, 0xb8; vpandq b, b, {constant(2**40 - 1)}",
    f"vpandq a, a, {constant(1)}; vpxorq c, c, c; vpsubq a, c, a; vpternlogq b, a, [rsi], 0xb8; vpsrlq b, b, 9",
    # Digits into words and back.
    "vpsllq a, a, 12; vpshrdq a, a, b, 12; vpshrdq c, a, b, 52; vpsllq c, c, 63; vpsrlq c, c, 63",
]


class Witness:
    """The integers' values for one instance's inputs."""

    def __init__(self, integers, inputs):
        self.signs, self.values = integers.signs, dict(inputs)

    def of(self, x):
        if x not in self.values:
            value = self.values[x] = self._defined(x)
            assert x.low <= value <= x.high
            assert not x.slices or self._bits(x.slices) == value % WORD
            if x.congruence:
                base, scale, offset, bits = x.congruence
                assert (scale * self.of(base) + offset - value) % 2**bits == 0
        return self.values[x]

    def _defined(self, x):
        if x.terms:
            value, rest = divmod(sum(weight * self.of(term) for weight, term in x.terms), 1 << x.shift)
            assert rest == 0
            return value
        if x.factors:
            return self.of(x.factors[0]) * self.of(x.factors[1])
        if x.choice:
            return self.of(x.choice[1 + self.of(x.choice[0])])
        if x in self.signs:
            return int(self.of(self.signs[x]) < 0)
        return self._bits(x.slices) if x.slices else x.low

    def _bits(self, slices):
        value = 0
        for source, start, width in reversed(slices):
            value = value << width | self.of(source) >> start & (1 << width) - 1
        return value


def operand(rng, letter, mnemonic, names):
    if letter == "i" and mnemonic in ("vpshufd", "vpermq"):
        return str(rng.choice([0x44, 0x4E, 0xEE, rng.randrange(256)]))
    if letter == "i":
        return str(0xB8 if mnemonic == "vpternlogq" else rng.choice([rng.randrange(66), 12, 52, 63]))
    if letter != "m":
        name = rng.choice(names)
        return {"r": "rcx", "v": name, "x": "x" + name[1:]}[letter]
    if mnemonic == "vpbroadcastq":
        return rng.choice(["[rdx]", "[rdx+8]", "[rsi+8]"])
    if mnemonic == "vmovq":  # into the first result
        return f"[rdi+{8 * (LANES * INPUTS + rng.randrange(LANES))}]"
    given, row = f"[rsi+{rng.choice([0, 64, 128, 192, 8])}]", rng.randrange(len(ROWS))
    return rng.choice([given, "[rax]", "[rax+64]", *[f"[rel t_constants+{64 * row}]"] * 3])


def random_lines(rng, register):
    """An idiom, or one instruction in a random form, after the load of any constant that it needs."""
    names = [f"{register}{number}" for number in rng.sample(REGISTERS, 3)]
    if rng.randrange(12) == 0:
        return re.sub(r"\b[abc]\b", lambda x: names["abc".index(x[0])], rng.choice(IDIOMS)).split("; ")
    mnemonic = rng.choice(list(wide_vectors._FORMS))
    if not (form := rng.choice(wide_vectors._FORMS[mnemonic])):
        return [mnemonic] if rng.randrange(4) == 0 else []
    operands = [operand(rng, letter, mnemonic, names) for letter in form]
    position, rows = NEEDED.get(mnemonic, (0, ()))
    load = f"vmovdqu64 {operands[position]}, [rel t_constants+{64 * ROWS.index(rng.choice(rows or ROWS))}]"
    return [*([load] if rows and form[position] == "v" else []), f"{mnemonic} {', '.join(operands)}"]


def unknown(rng, integers):
    """An integer, and its value for each instance."""
    size = 1 << rng.choice([1, 12, 51, 52, 53, 62, 63, rng.randrange(1, 64)])
    ranges = [(0, size - 1), (-size, size - 1), (0, size), (size // 2, size - 1), (0, WORD - 1)]
    low, high = rng.choice(ranges)
    values = [rng.choice([low, high, rng.randint(low, high), rng.randint(low, high)]) for _ in range(LANES)]
    return integers.unknown(low, high), values


@functools.cache
def parsed(line):
    listing = read_nasm(nasm_file({"f": f"{line}\nret"}, TABLE if line == "nop" else ""))
    return listing.functions["f"].body[0], listing.data


class Program:
    """Keeps those of its random lines that the prover accepts.

    rsi points to arrays, rdx to two shared words and rax to spill slots, and rcx is a number. In packed lanes each word
    of the arrays is an unknown of its own, and there is one instance.
    """

    def __init__(self, rng, is_packed, lanes=LANES):
        self.lanes, self.steps, register = lanes, STEPS * LANES // lanes, {4: "ymm", 8: "zmm"}[lanes]
        self.integers, self.number = Integers(), rng.choice([0, 1, 5, WORD - 1])
        ports = [
            BatchPort(SpecifiedArgument("r", "output", 1, 0), groups=INPUTS + STEPS),
            BatchPort(SpecifiedArgument("a", "input", 1, 0), groups=INPUTS),
            BatchPort(SpecifiedArgument("c", "input", 2, 0), "shared"),
        ]
        self.result, array, shared = arguments = [port.argument for port in ports]
        if is_packed:
            self.vectors = PackedVectors(self.integers, arguments, lanes)
        else:
            self.vectors = Vectors(self.integers, ports, arguments)
        give, inputs, self.words = self.vectors.put if is_packed else self.vectors.give, {}, []
        for argument, count in ((array, INPUTS * (LANES if is_packed else 1)), (shared, 2)):
            for word in range(count):
                integer, values = unknown(rng, self.integers)
                own = values[:1] if is_packed or argument is shared else values
                give(argument, word, integer)
                inputs[integer] = own * (LANES // len(own))
                self.words += [value % WORD for value in own]
        self.witnesses = [Witness(self.integers, {x: v[i] for x, v in inputs.items()}) for i in range(LANES)]
        setting = Setting(parsed("nop")[1], None, StatedAbi(), X86.paths["ifma"], False)
        self.unit = wide_vectors.WideVectors(self.vectors, [*arguments, self.number], setting)
        self.lines, self.stored, self.register = [], 0, register
        for line in ("sub rsp, 184", "lea rax, [rsp+56]", f"and rax, -{8 * lanes}"):
            self.keep(line)
        for number in REGISTERS:
            self.keep(f"vmovdqu64 {register}{number}, [rsi+{64 * rng.randrange(INPUTS)}]")
        while self.stored < self.steps:
            for line in random_lines(rng, register):
                self.attempt(line)
        self.keep("add rsp, 184")
        self.expected = self.values(self.vectors.cells[self.result][LANES * INPUTS :])

    def keep(self, line):
        self.unit.execute(parsed(line)[0])
        self.lines.append(line)

    def attempt(self, line):
        before, (instruction, _) = dict(self.unit.registers), parsed(line)
        try:
            if (vector := self.unit.execute(instruction)) is not None:
                self.values(vector if isinstance(vector, tuple) else [(0, vector)])
        except NotProved:
            self.unit.registers = before
            return
        self.lines.append(line)
        if vector is not None and self.stored < self.steps:
            # Past the inputs' words, since the output may be the same object.
            offset = 64 * INPUTS + 8 * self.lanes * self.stored
            self.keep(f"vmovdqu64 [rdi+{offset}], {self.register}{instruction.operands[0][3:]}")
            self.stored += 1

    def values(self, lanes):
        return [self.witnesses[lane or 0].of(self.vectors.integer(term)) % WORD for lane, term in lanes]


def stored_by(programs):
    """The words that the processor stores in each."""
    size = 64 * STEPS * len(programs)
    start = [f"sub rdi, {64 * INPUTS}", f"lea rdx, [rsi+{64 * INPUTS}]"]
    step = [f"add rdi, {64 * (INPUTS + STEPS)}", f"add rsi, {8 * len(programs[0].words)}"]
    lines = [
        line for program in programs for line in (*start, f"mov rcx, {program.number}", *program.lines, *step)
    ]
    text = nasm_file({"programs": "\n".join([*lines, "vzeroupper", "ret"])}, TABLE)
    words = [word for program in programs for word in program.words]
    if "ifma" in VECTOR_PATHS:
        output = ctypes.create_string_buffer(size)
        load(text).programs(output, (ctypes.c_uint64 * len(words))(*words))
    else:
        source = f"""void programs(void *, const void *);
            static const unsigned long given[] = {{{", ".join(map(hex, words))}}};
            static char output[{size}];
            void run(void) {{ programs(output, given); report(output, sizeof output); }}"""
        (output,) = bare_metal.boot(bare_metal.build(source, assemble(text)))
    return [list(words) for words in struct.iter_unpack(f"<{LANES * STEPS}Q", output)]


@pytest.mark.parametrize("seed", [0, *(pytest.param(x, marks=pytest.mark.exhaustive) for x in range(1, 9))])
def test_against_a_processor(seed):
    rng = random.Random(seed)
    programs = [Program(rng, is_packed) for is_packed in [False] * 60 + [True] * 30]
    programs += [Program(rng, is_packed=True, lanes=4) for _ in range(15)]
    instructions = ((parsed(line)[0], program.lanes) for program in programs for line in program.lines)
    seen = Counter((x.mnemonic, form_of(x.operands, lanes)) for x, lanes in instructions)
    assert min(seen[name, form] for name, forms in wide_vectors._FORMS.items() for form in forms) >= 2, seen
    for program, found in zip(programs, stored_by(programs), strict=True):
        assert program.expected == found, "\n".join(program.lines)
