"""Every function of real, built libraries, on all three paths, against Python integers."""

import itertools
import random
from ctypes import create_string_buffer

import pytest
from sympy import isprime

from ecgen.formula.choices import Choices
from ecgen.measure.lone_kernels import styles_of
from ecgen.targets.x86.scalar import ADX
from support.exercise import Exercise
from support.libraries import EMULATED, PATHS, Built, generated

exhaustive = pytest.mark.exhaustive
PRIMES = [
    *("2^61-1", "2^127-1", "2^521-1"),
    *("2^256-189", "2^255-19", "2^506-45", "2^512-569", "secp256k1", "2^130-5", "2^64-59"),
    *("2^448-2^224-1", "p256", "p384", "p224"),
    *("2^240*(2^16-88)-1", "2^240*(2^14-127)-1", "2^216*3^137-1"),
    *("bn254", "bls12-381", "2^63-25", "2^64+13", "65537"),
    "0xffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551",  # P-256's order
]
SLOW_PRIMES = [
    *(
        "2^510-75",
        "2^511-187",
        "2^511+111",
        "2^416-2^208-1",
        "2^322-2^161-1",
        "p192",
        "goldilocks",
        "bls12-381-r",
    ),
    *("2^376*(2^8-79)-1", "2^368*(2^14-5)-1", "2^496*(2^16-491)-1", "2^496*(2^14-290)-1", "p751", "2^1279-1"),
]
EMULATED_SAMPLE = ("2^521-1", "2^506-45", "p256", "p384")


def exercises(kind="fe", paths=PATHS, **options):
    """Only the portable path has its arithmetic in C. The named primes show what an optimiser makes of that."""
    level = "-O1" if options.keys() == {"prime"} and options["prime"] in PRIMES + SLOW_PRIMES else "-O0"
    directory, manifest = generated(**options, targets=tuple(paths))
    builds = {path: Built(directory, manifest, path, (level if path == "c" else "-O0",)) for path in paths}
    return [Exercise(built, kind, random.Random(path)) for path, built in builds.items()]


@pytest.mark.parametrize("prime", PRIMES + [pytest.param(prime, marks=exhaustive) for prime in SLOW_PRIMES])
def test_prime_field(prime):
    for exercise in exercises(prime=prime):
        exercise.everything()


@pytest.mark.parametrize(
    "prime",
    [p if p in EMULATED_SAMPLE else pytest.param(p, marks=exhaustive) for p in PRIMES + SLOW_PRIMES],
)
def test_prime_field_under_qemu(prime):
    exercises(paths=[EMULATED], prime=prime)[0].everything(10)


@pytest.mark.parametrize(
    "options",
    [
        {"prime": "2^256-189", "limbs": 5},
        {"prime": "p256", "limbs": 5},
        {"prime": "7", "limbs": 3},
        {"prime": "2^255-19", "choices": Choices().changed(product="comba")},
        {"prime": "bls12-381", "keep_frame_pointer": True, "reserve": ("rbx", "r12", "r13", "r14", "r15")},
        pytest.param({"prime": "2^61-1", "limbs": 33}, marks=exhaustive),
        pytest.param({"prime": "bn254", "limbs": 33}, marks=exhaustive),
    ],
    ids=str,
)
def test_options(options):
    for exercise in exercises(**options):
        assert exercise.elements.limbs == options.get("limbs", exercise.elements.limbs)
        exercise.everything(20)


@pytest.mark.parametrize(
    ("prime", "product"),
    [
        ("2^127-1", "auto"),
        ("2^127-1", "karatsuba"),
        ("2^255-19", "auto"),
        ("bn254", "auto"),
        ("73", "auto"),
        pytest.param("p256", "schoolbook", marks=exhaustive),
        pytest.param("p751", "auto", marks=exhaustive),
    ],
)
def test_extension_field(prime, product):
    for exercise in exercises("fe2", prime=prime, ext=2, choices=Choices(extension_product=product)):
        exercise.everything(20)


def random_prime(rng, shape, bits):
    def candidate():
        if shape == "pseudo-Mersenne":
            return 2**bits - rng.getrandbits(rng.randrange(2, min(64, bits // 2) + 1))
        if shape == "Solinas":
            return 2**bits + sum(rng.choice([1, -1]) * 2 ** rng.randrange(1, bits - 1) for _ in range(3)) - 1
        zeros = rng.randrange(bits // 4, bits - 16) if shape != "general" else 1
        return ((rng.getrandbits(bits - zeros) | 1 << bits - zeros - 1) << zeros) + (
            1 if shape == "1 mod 2^k" else -1
        )

    return next(filter(isprime, iter(candidate, None)))


@pytest.mark.parametrize(
    "shape", ["pseudo-Mersenne", "Solinas", "Montgomery-friendly", "1 mod 2^k", "general"]
)
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=exhaustive) for seed in range(1, 12))])
def test_random_prime(shape, seed):
    rng = random.Random(f"{shape} {seed}")
    bits = 64 * rng.randrange(1, 7) - rng.choice([0, 1, 2, rng.randrange(28)])
    for exercise in exercises(prime=str(random_prime(rng, shape, bits))):
        exercise.everything(12)


# Between them, these reach every way to lay out a row and a reduction.
STYLED_PRIMES = [
    *("2^63-25", "2^127-1", "2^255-19", "2^521-1", "bn254", "p256", "p384"),
    *(
        "2^256-0x2a4a40036e639a5abca75d2246efb4ee2d",
        "2^384-0xadafb7f301e6845",
    ),  # by complement, long and short
]


@pytest.mark.parametrize("prime", STYLED_PRIMES)
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=exhaustive) for seed in range(1, 8))])
def test_random_style(prime, seed):
    rng = random.Random(f"{prime} {seed}")
    styles = {name: rng.choice(values) for name, values in styles_of(ADX).items()}
    if seed == 0:
        styles |= {"factors": "registers", "montgomery": "interleaved"}
    reduction = "Montgomery by complement" if "0x" in prime else "auto"
    for exercise in exercises(
        paths=PATHS[:-1], prime=prime, choices=Choices(reduction=reduction).changed(**styles)
    ):
        exercise.everything(8)


@pytest.mark.parametrize("prime", ["2^1024-105", pytest.param(None, marks=exhaustive)])
def test_largest_primes(prime):
    for exercise in exercises(prime=prime or str(random_prime(random.Random(1), "general", 2048))):
        exercise.everything(4)


@pytest.mark.parametrize("prime", [5, 17])
def test_all_values_of_a_tiny_prime(prime):
    for exercise in exercises(prime=str(prime), ext=2):
        elements = exercise.elements
        stored = [elements.holding([value]) for value in range(elements.bound + 1)]
        for function, expected, outputs, inputs in exercise.operations():
            if len(stored) ** inputs <= 10_000:
                for given in itertools.product(stored, repeat=inputs):
                    exercise.compare(function, expected, [elements.blank() for _ in range(outputs)], given)
        for element in stored:
            exercise.unary(element)
        extension = Exercise(exercise.built, "fe2", exercise.rng)
        for parts in itertools.product(range(prime), repeat=2):
            extension.unary(extension.elements.of(*parts))


def decoded(exercise, value):
    element = exercise.elements.blank()
    return element, exercise.call("from_bytes", element, value.to_bytes(exercise.size, "little"))


def encoded(exercise, element):
    out = create_string_buffer(exercise.size)
    exercise.call("to_bytes", out, element)
    return int.from_bytes(out.raw, "little")


@pytest.mark.parametrize("prime", ["2^127-1", "2^255-19", "2^512-569", "secp256k1", "bn254", PRIMES[-1]])
def test_inputs_that_broke_other_libraries(prime):
    for exercise in exercises(prime=prime) + exercises(paths=[EMULATED], prime=prime):
        p, r = exercise.prime, exercise.elements.blank()
        one, zero = decoded(exercise, 1)[0], decoded(exercise, p)[0]
        for value in (p + 3, p - 1, p, 256**exercise.size - 1, 0x75BFFFEFBFFFFFFF7FD9DFD800000000):
            a, reduced = decoded(exercise, value)
            assert (encoded(exercise, a), reduced) == (value % p, value < p)
            exercise.call("mul", r, a, one)
            assert encoded(exercise, r) == value % p
            exercise.call("neg", r, a)
            exercise.call("sqr", r, r)
            assert encoded(exercise, r) == value**2 % p
        exercise.call("neg", r, decoded(exercise, 0)[0])
        assert exercise.call("is_zero", r) == 1
        exercise.unary(zero)
        exercise.batch_inversion([decoded(exercise, 2)[0], zero, decoded(exercise, 3)[0]])
