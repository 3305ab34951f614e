"""inv, inv_vartime and is_square against Python's integers, above all on inputs that need the most steps."""

import random

import pytest
from flint import fmpz

from ecgen.field.primes import read_prime
from ecgen.limb.divsteps import steps_needed
from support.libraries import EMULATED, PATHS, Built, Elements, edge_value, generated
from support.slow_inputs import slow_input, steps_to_zero

# Each is slow_input(p, 1000).
SLOW = {
    "2^130-5": 0x3AD11D1E5695A97E1402E42E54A8005B2,
    "2^255-19": 0x7CEFFF13142D70F4D90A2D41EBE577459A411C2B5A1AA05ED30D0381C571942C,
    "secp256k1": 0xC11A3291FA2D87B743E779C720D09280AFD20F40EE74CACF6ED90CF857EB49E4,
    "p256": 0xC9E7D55BCC1295109404E9DBEA038C021C6F80F2C19E6058E01155A0D5DD02E4,
    "bls12-381": 0x193A75D808DC38C82CDD0C705372A9590CE93F6DF7D740C2E19E560E0AF427FD3EB1BC5698DEC48F8213D5696457A9B4,
    "p384": 0xFF9F816ADC296C64C5F2B8D12993380F316B38D179ED81EBEFF088A559F84C11068B2661E18D0AB80A3452BCD5DD02E4,
    "p521": 0x1DCA42660053DEA0F570D9C3676BF59B77A04913E3716F6822F38C922F802079C00 << 256
    | 0x53622562AA99E7CAE4974A0E96567762F24C83D6C19E6058E01155A0D5DD02E4,
}
# A kernel with eta off by one after a swap passes random tests, and fails on this modulo secp256k1's prime.
ONCE_WRONG = 0xE34E9C956BEE8A840DCB632ADB8A13206688540806F3F9967C11CA8419199EC3
FUNCTIONS = ("fe_inv", "fe_inv_vartime", "fe_is_square")


def check(prime, stored, paths=PATHS, **options):
    """The divsteps run on what is stored, so that is what the inputs are."""
    directory, manifest = generated(prime=prime, only=FUNCTIONS, targets=tuple(paths), **options)
    elements = Elements(manifest)
    p, stored = elements.prime, [x for x in stored if 0 <= x <= elements.bound]
    inverses = [pow(x * elements.unscale, -1, p) if x % p else 0 for x in stored]
    squares = [pow(fmpz(x), p // 2, p) != p - 1 for x in stored]
    for path in paths:
        built = Built(directory, manifest, path)
        for x, inverse, is_square in zip(stored, inverses, squares, strict=True):
            assert built.fe_is_square(elements.holding([x])) == is_square, (path, hex(x))
            for invert in (built.fe_inv, built.fe_inv_vartime):
                element = elements.holding([x])
                invert(element, element)
                assert list(elements.value(element)) == [inverse], (path, hex(x))


def awkward(p, rng):
    """Values that agree with p, or with a simple fraction of it, in many leading or trailing bits."""
    powers = [1 << n for n in rng.sample(range(p.bit_length()), min(24, p.bit_length()))]
    near = [p * k // n for k, n in ((0, 1), (1, 1), (1, 2), (1, 3), (2, 3), (3, 5), (1, 1 << 61), (2, 1))]
    offsets = [0, 1, 2, *powers, *(rng.randrange(power) for power in powers)]
    return [x + sign * offset for x in near for offset in offsets for sign in (1, -1)]


def only_some_in_ci(primes, *chosen):
    return [each if each in chosen else pytest.param(each, marks=pytest.mark.exhaustive) for each in primes]


@pytest.mark.parametrize("prime", only_some_in_ci(SLOW, "2^255-19", "secp256k1", "p256"))
def test_inputs_that_need_nearly_the_most_steps(prime):
    p, rng = read_prime(prime), random.Random(prime)
    usual = [rng.randrange(p) for _ in range(50)]
    steps = steps_to_zero(p, SLOW[prime])
    assert max(steps_to_zero(p, a) for a in usual) + 10 < steps <= steps_needed(p.bit_length()) < 1.07 * steps
    check(prime, [SLOW[prime], ONCE_WRONG, *usual, *awkward(p, rng)])
    check(prime, [SLOW[prime], ONCE_WRONG, 0, p], paths=[EMULATED])


@pytest.mark.parametrize("prime", ["2^23-15", "2^26-5", "2^52-47"])
def test_sizes_at_which_the_batches_leave_no_step_to_spare(prime):
    """Inversion takes 60 steps in a batch, and the Jacobi symbol 54."""
    p = read_prime(prime)
    slow = {slow_input(p, width) for width in (20, 50, 200)}
    assert max(steps_to_zero(p, a) for a in slow) >= steps_needed(p.bit_length()) - 8
    check(prime, [*slow, *awkward(p, random.Random(prime))])


@pytest.mark.parametrize("prime", ["5", "4093"])
def test_every_element_of_a_tiny_field(prime):
    check(prime, range(2 * int(prime)))


# Around the sizes at which f, or d, takes another word.
SIZES = ["2^61-1", "2^63-25", "2^64-59", "2^65-49", "2^66-5", "2^127-1", "2^128-159", "2^129-25"]
# Folds with a long constant, and of a short prime.
SIZES += ["2^17-1", "2^64-2^32+1", "2^126-0x3fffffffffffffdb", "2^190-0x7fffffffffffff3b"]
LARGE = ["2^448-2^224-1", "2^511+111", "2^512-569", "2^1279-1", "2^2048-1557"]


@pytest.mark.parametrize("prime", only_some_in_ci(SIZES + LARGE, "2^64-59", "2^65-49", "2^127-1", "2^17-1"))
def test_other_sizes(prime):
    p, rng = read_prime(prime), random.Random(prime)
    check(prime, [*(edge_value(rng, 2 * p, p) for _ in range(200)), *awkward(p, rng)])


@pytest.mark.parametrize("prime", only_some_in_ci(["2^61-1", "bn254"], "2^61-1"))
def test_more_limbs_than_the_prime_needs(prime):
    p, rng = read_prime(prime), random.Random(prime)
    check(prime, awkward(p, rng), limbs=5)
