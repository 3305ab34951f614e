"""The prover's vector instructions against a processor's: this one's, and that of Bochs for IFMA.

Short random programs run on unknowns. Each unknown then gets the value that it has for one input, which must lie in
its range, and the lanes must be what the processor computed.
"""

import ctypes
import functools
import random
from collections import Counter

import pytest

from ecgen.prove.core.kernel import Setting
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedAbi
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.lanes.cells import Cells
from ecgen.prove.lanes.integers import ONE, Unknowns, constant, interval
from ecgen.prove.lanes.lane import Lane, Lanes
from ecgen.prove.x86 import vectors
from ecgen.prove.x86.machine import X86
from ecgen.prove.x86.nasm import read_nasm
from support import bare_metal
from support.lanes import assemble, load
from support.libraries import VECTOR_PATHS
from support.proofs import nasm_file

INPUTS, PROGRAMS, WORD = 4, 900, 2**64
NUMBER = 0x8000000100000005  # the programs' integer argument
MOVES = {"vmovq", "vpbroadcastq", "vzeroall", "vzeroupper", "vmovdqu", "vmovdqu64"}


class Witnessed(Unknowns):
    """Knows each unknown's value. One that the semantics leave free has none, nor has a sum that holds it."""

    def __init__(self):
        super().__init__()
        self.values = {ONE: 1}

    def of(self, x):
        if not x.keys() <= self.values.keys():
            return None
        value = sum(weight * self.values[unknown] for unknown, weight in x.items())
        assert interval(x)[0] <= value <= interval(x)[1]
        return value

    def solve(self, x, value):
        for unknown in x.keys() - self.values.keys():
            self.values[unknown] = value - sum(
                weight * self.values[u] for u, weight in x.items() if u is not unknown
            )
            assert x[unknown] == 1 and unknown.low <= self.values[unknown] <= unknown.high
            assert not unknown.definition or self.of(unknown.definition) == self.values[unknown]
        assert self.of(x) == value
        return x

    def product(self, x, y):
        a, b, made = self.of(x), self.of(y), super().product(x, y)
        return made if None in (a, b) else self.solve(made, a * b)

    def divided(self, x, bits):
        value, parts = self.of(x), super().divided(x, bits)
        return parts if value is None else tuple(map(self.solve, parts, divmod(value, 1 << bits)))


def limb(rng, integers, bits):
    size = 1 << rng.choice([rng.randrange(1, bits + 2), bits, bits - 1, min(bits, 52), 31])
    low, high = rng.choice([(0, size - 1), (-size, size - 1), (0, size)])
    value = rng.choice([low, high, rng.randint(low, high)])
    return integers.solve(integers.unknown(low, high), value), value % (1 << bits)


def start(rng, integers, is_known, width):
    """A vector for the prover, and its words."""
    if is_known:
        pool = rng.choice(
            [[0, WORD - 1], [(1 << rng.randrange(64)) - 1], range(70), [2**32 - 1, WORD - 2**32], []]
        )
        words = [rng.choice(pool) if pool else rng.randrange(WORD) for _ in range(width)]
        return [Lane(constant(word)) for word in words], words
    if rng.randrange(2):
        limbs = [limb(rng, integers, 64) for _ in range(width)]
        return [Lane(x) for x, _ in limbs], [word for _, word in limbs]
    pairs = [(limb(rng, integers, 32), limb(rng, integers, 32)) for _ in range(width)]
    return [Lane(low[0], high[0]) for low, high in pairs], [low[1] | high[1] << 32 for low, high in pairs]


def instruction(rng, mnemonic, letter):
    """Registers 0 and 1 start unknown, and 2 and 3 known. Each result goes to 0 or 1."""
    target, first, second = rng.randrange(2), rng.choice([0, 1, 0, 1, 2]), rng.choice([0, 1, 2, 3, 3])
    form = rng.choice([form for form in vectors._FORMS[mnemonic] if "m" not in form])
    byte = rng.choice([rng.randrange(256), rng.randrange(66), 32])
    if mnemonic == "vpternlogq":
        byte = rng.choice([0xB8, 0xD8])
    if mnemonic in ("vpermd", "vpermt2q") or (mnemonic, form) == ("vpermq", "vvv") or byte == 0xB8:
        first, second = second, first  # the known operand comes first
    operands = {"v": (f"{letter}mm{number}" for number in (target, first, second)), "i": iter([str(byte)])}
    return f"{mnemonic} " + ", ".join(next(operands[kind]) for kind in form)


def predict(rng, lines, path, width):
    integers = Witnessed()
    source, result = (
        SpecifiedArgument("in", "input", width * INPUTS, 0),
        SpecifiedArgument("out", "output", 2 * width, 0),
    )
    objects = Cells([result, source])
    starts = [start(rng, integers, index > 1, width) for index in range(INPUTS)]
    objects.cells[source] = [lane for lanes, _ in starts for lane in lanes]
    setting = Setting({}, None, StatedAbi(), X86.paths[path], False)
    unit = vectors.LimbVectors(Lanes(integers), objects, [result, source, NUMBER], setting, width)
    for line in read_nasm(nasm_file({"f": "\n".join([*lines, "ret"])})).functions["f"].body[:-1]:
        unit.execute(line)
    halves = []
    for lane in objects.cells[result]:
        low = integers.of(lane.low)
        halves += [low, integers.of(lane.high) if lane.high is not None else low and low >> 32]
    return [word for _, words in starts for word in words], [half and half % 2**32 for half in halves]


@functools.cache
def programs(path, width):
    """Their text as one function, their input, and the halves that the prover expects."""
    rng, seen, size = random.Random(path), Counter(), 8 * width
    letter, move = ("y", "vmovdqu") if width == 4 else ("z", "vmovdqu64")
    missing = (
        vectors._ONLY_WITH_EVEX
        if path == "avx2"
        else (*vectors._ONLY_WITH_VEX, "vpermd")
        if width == 8
        else ()
    )
    known = [name for name in vectors._FORMS if name not in (*missing, *MOVES)]
    entering = [f"vpbroadcastq {letter}mm1, [rsi+8]", f"vpbroadcastq {letter}mm2, rdx", "vmovq xmm2, rdx"]
    text, words, expected = [], [], []
    while len(expected) < PROGRAMS:
        mnemonics = rng.choices(known, k=rng.randrange(1, 5))
        lines = [f"{move} {letter}mm{index}, [rsi+{size * index}]" for index in range(INPUTS)]
        lines += [rng.choice(["nop"] * 12 + [*entering, "vzeroupper", "vzeroall"])]
        lines += [instruction(rng, mnemonic, letter) for mnemonic in mnemonics]
        lines += [f"{move} [rdi], {letter}mm0", f"{move} [rdi+{size}], {letter}mm1"]
        lines += [rng.choice(["nop", "vmovq [rdi+16], xmm1"])]
        try:
            given, halves = predict(rng, lines, path, width)
        except NotProved:
            continue
        seen.update(mnemonics)
        text += [*lines, f"add rsi, {size * INPUTS}", f"add rdi, {2 * size}"]
        words += given
        expected.append((lines, halves))
    assert min(seen[name] for name in known) >= 4, seen
    return nasm_file({"programs": "\n".join([*text, "vzeroupper", "ret"])}), words, expected


def compare(output, expected, skipped=lambda line: False):
    found, free = memoryview(output).cast("I"), 0
    for index, (lines, halves) in enumerate(expected):
        if any(map(skipped, lines)):
            continue
        computed = found[len(halves) * index :][: len(halves)].tolist()
        assert [x if half is None else half for half, x in zip(halves, computed, strict=True)] == computed, (
            lines
        )
        free += halves.count(None)
    assert free < len(found) / 20


@pytest.mark.parametrize(
    ("path", "width"), [case for case in (("avx2", 4), ("ifma", 4), ("ifma", 8)) if case[0] in VECTOR_PATHS]
)
def test_on_this_processor(path, width):
    text, words, expected = programs(path, width)
    output = ctypes.create_string_buffer(16 * width * PROGRAMS)
    load(text).programs(output, (ctypes.c_uint64 * len(words))(*words), ctypes.c_uint64(NUMBER))
    compare(output.raw, expected)


@pytest.mark.parametrize("width", [4, 8])
def test_under_bochs(width):
    text, words, expected = programs("ifma", width)
    source = f"""void programs(void *, const void *, unsigned long);
        static const unsigned long given[] = {{{", ".join(map(hex, words))}}};
        static char output[{16 * width * PROGRAMS}];
        void run(void) {{ programs(output, given, {NUMBER}u); report(output, sizeof output); }}"""
    (output,) = bare_metal.boot(bare_metal.build(source, assemble(text)))
    # Bochs 2.7 takes a right shift by 64 for none.
    compare(output, expected, skipped=lambda line: line.startswith("vpsrlq") and line.endswith(", 64"))
