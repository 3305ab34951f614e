"""The instructions that the AArch64 target chooses: their number, and rare operations and frames under qemu."""

import ctypes
import random
import re

import pytest

from ecgen.compile.compiler import Compiler
from ecgen.compile.definitions import WordKernel
from ecgen.formula.choices import Choices
from ecgen.limb.core import opcodes
from ecgen.limb.core.builder import Builder
from ecgen.limb.core.ir import Kernel, Parameter, WordPlace
from ecgen.machine.processor import Abi
from ecgen.prove.aarch64.gas import read_gas
from ecgen.prove.core.kernel import KernelProof, Setting
from ecgen.prove.core.manifest import StatedAbi as ProvedAbi
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.registry import AARCH64
from ecgen.targets.aarch64.syntax import AArch64Gas
from ecgen.targets.registry import BY_NAME
from support.aarch64 import file_of, library, server_of
from support.libraries import EMULATED, WORD, Built, Elements, edge_value, generated, scratch

# With the landing pad and the return.
PRODUCT_AND_SQUARE = {
    "2^255-19": (97, 75),
    "secp256k1": (98, 76),
    "p256": (114, 91),
    "p384": (260, 202),
    "2^521-1": (390, 253),
    "bn254": (155, 132),
    "2^506-45": (323, 215),
    "2^576-789": (405, 271),
}


@pytest.mark.parametrize("prime", PRODUCT_AND_SQUARE)
def test_products_keep_their_length_and_do_not_spill(prime):
    manifest, text = library(prime=prime, only=("fe_mul", "fe_sqr"))
    found = tuple(manifest["kernels"][f"n_aarch64_fe_{each}"]["instructions"] for each in ("mul", "sqr"))
    assert found == PRODUCT_AND_SQUARE[prime]
    stores = re.findall(r"(?m)^\tst[rp] (\w+).*\[sp.*\n(.*)", text)
    assert all(following.strip().startswith(f".cfi_offset {register},") for register, following in stores)


def test_the_ladders_step_keeps_its_length():
    manifest, _ = library(curve="curve25519", only=("dh",))
    assert manifest["kernels"]["n_aarch64_role_ladder_sum_step"]["instructions"] == 843


def compiled(cases, words, abi=None):
    """A function f(r, a, b). `cases` gets a builder and the words of a and b, and returns those of r."""
    parameters = (
        Parameter("r", words, "output"),
        Parameter("a", words, "input"),
        Parameter("b", words, "input"),
    )

    def make(symbol, style):
        build = Builder(style, 0)
        a, b = ([build.load(WordPlace(each, i)) for i in range(words)] for each in parameters[1:])
        for index, word in enumerate(cases(build, a, b)):
            build.store(WordPlace(parameters[0], index), word)
        return Kernel(symbol, parameters, tuple(build.ops), "a test")

    function = Compiler("n", BY_NAME["aarch64"], Choices(), abi).compile(WordKernel("f", make)).function
    text = file_of({"f": f".cfi_startproc\n{AArch64Gas({}).body(function)}\n.cfi_endproc"})
    roles = ("output", "input", "input")
    arguments = [
        SpecifiedArgument(name, role, words, WORD**words - 1) for name, role in zip("rab", roles, strict=True)
    ]
    setting = Setting({}, None, ProvedAbi(has_guard_page=True), AARCH64.paths["aarch64"], True)
    KernelProof(read_gas(text).functions["f"], arguments, 3, setting)  # it is safe under every aliasing
    server = server_of(text, ["f"])

    def call(a, b):
        array = ctypes.c_uint64 * words
        r = array(*a)
        assert not server.call("f", r, r, array(*b))[1]
        return list(r)

    return call, function


def signed(word):
    return word - (word >> 63 << 64)


def flag_cases(build, a, b):
    """Each kind of flag, read by each kind of reader."""
    makers = ((opcodes.ADD, 0), (opcodes.SUBTRACT, 0), (opcodes.DIFFERS,))
    for code, *carry in makers:
        for reader in (opcodes.ADD, opcodes.SUBTRACT, opcodes.SELECT, opcodes.MASK, opcodes.BIT):
            flag = build.apply(code, a[0], 19 if code is opcodes.DIFFERS else b[0], *carry)[-1]
            given = {opcodes.SELECT: (flag, a[1], b[1]), opcodes.MASK: (flag,), opcodes.BIT: (flag, 0)}
            yield build.word(reader, *given.get(reader, (a[1], b[1], flag)))


def expected_of_flags(a, b):
    for flag in (a[0] + b[0] >= WORD, a[0] < b[0], a[0] != 19):
        yield from (a[1] + b[1] + flag, a[1] - b[1] - flag, (a[1], b[1])[flag], -flag, flag)


CONSTANTS = (0, 1, 19, 4096, 4097, 0xFF00, 2**63, WORD - 1, WORD - 19, WORD - 5000, 0x123456789ABCDEF0)
WITH_CONSTANTS = {
    (opcodes.ADD, 0): int.__add__,
    (opcodes.SUBTRACT, 0): int.__sub__,
    (opcodes.AND,): int.__and__,
    (opcodes.OR,): int.__or__,
    (opcodes.XOR,): int.__xor__,
    (opcodes.MULTIPLY_LOW,): int.__mul__,
}
SHIFTS = {
    opcodes.SHIFT_LEFT: int.__lshift__,
    opcodes.SHIFT_RIGHT: int.__rshift__,
    opcodes.SHIFT_SIGNED: lambda word, count: signed(word) >> count,
}


def operand_cases(apply, a, b):
    """Each operation on a constant or a shifted word, on either side."""
    for operation in WITH_CONSTANTS:
        for side in (1, -1):
            yield from (apply(operation, *(a[0], constant)[::side]) for constant in CONSTANTS)
            for shift in SHIFTS:
                yield from (apply(operation, *(a[0], apply((shift,), b[0], n))[::side]) for n in (1, 63))


def test_every_operation_with_every_kind_of_flag_and_operand():
    def cases(build, a, b):
        yield from flag_cases(build, a, b)
        yield from operand_cases(lambda code, x, y: build.word(code[0], x, y, *code[1:]), a, b)
        yield from (build.word(opcodes.NOT, a[0]), build.word(opcodes.NEGATE, a[0]))

    def on_integers(code, x, y):
        return (WITH_CONSTANTS.get(code) or SHIFTS[code[0]])(x, y) % WORD

    words, rng = 15 + len(WITH_CONSTANTS) * 2 * (len(CONSTANTS) + 6) + 2, random.Random(1)
    call, _ = compiled(cases, words)
    for _ in range(60):
        a, b = ([edge_value(rng, WORD - 1, 19) for _ in range(2)] for _ in "ab")
        expected = [*expected_of_flags(a, b), *operand_cases(on_integers, a, b), ~a[0], -a[0]]
        assert call(a, b) == [word % WORD for word in expected]


def test_offsets_and_frames_beyond_the_reach_of_an_instruction():
    """Each output needs the last word that is made, so all wait in the frame."""

    def cases(build, a, b):
        made = [build.word(opcodes.NOT, word) for word in a]
        return [build.word(opcodes.XOR, word, made[-1]) for word in made]

    words, rng = 4200, random.Random(1)
    call, function = compiled(cases, words, Abi(reserved=tuple(f"x{n}" for n in range(19, 29))))
    assert function.stack_bytes > 32768
    a = [rng.getrandbits(64) for _ in range(words)]
    assert call(a, []) == [word ^ a[-1] for word in a]


@pytest.mark.parametrize("fuse", ["always", "never"])
def test_a_script_with_arguments_on_the_stack(fuse):
    names, script = "abcdefghijk", scratch() / "many.mpl"
    script.write_text(f"# inputs: {' '.join(names)}\nrout := a*b + c*d - e*f + g*h + i*j*k;\n")
    directory, manifest = generated(
        prime="bn254",
        formulas=(str(script),),
        only=("many",),
        targets=(EMULATED,),
        choices=Choices(fuse=fuse),
    )
    built, elements, rng = Built(directory, manifest, EMULATED), Elements(manifest), random.Random(1)
    for _ in range(20):
        given = [elements.edge(rng) for _ in names]
        a, b, c, d, e, f, g, h, i, j, k = (elements.value(each)[0] for each in given)
        built.many(r := rng.choice(given), *given)
        assert elements.value(r) == ((a * b + c * d - e * f + g * h + i * j * k) % elements.prime,)
