"""Pins each shape's reduction and its cost, so that a change for the worse fails."""

import pytest

from ecgen.field.primes import read_prime
from ecgen.formula.choices import Choices
from ecgen.library.field_functions import formula_of
from ecgen.library.kernels import FieldType, KernelSet
from ecgen.limb.ir import count_multiplications
from ecgen.limb.reductions.choice import plan_field
from ecgen.x86.instructions import compile_kernel
from ecgen.x86.machine import Abi


def kernel(prime, text, path="adx", **choices):
    kernels = KernelSet("n", Choices(**choices))
    kernels.add_formula("f", formula_of(text), FieldType("fe", plan_field(read_prime(prime))), text)
    return kernels.operations["f"].kernels[path]


def mnemonics(kernel):
    return [instruction.mnemonic for instruction in compile_kernel(kernel, (), Abi()).instructions]


# The reduction, its word multiplications, and the instructions of a product and of a square on the ADX path.
COSTS = {
    "2^61-1": ("Mersenne fold", 0, 16, 15),
    "2^127-1": ("Mersenne fold", 0, 35, 30),
    "2^521-1": ("Mersenne fold", 8, 344, 282),
    "2^255-19": ("pseudo-Mersenne fold", 5, 102, 86),
    "2^256-189": ("pseudo-Mersenne fold", 5, 100, 84),
    "secp256k1": ("pseudo-Mersenne fold", 5, 101, 85),
    "2^506-45": ("pseudo-Mersenne fold, top first", 9, 284, 235),
    "2^511-187": ("pseudo-Mersenne fold, top first", 10, 286, 235),
    "2^512-569": ("pseudo-Mersenne fold", 9, 287, 239),
    "2^130-5": ("pseudo-Mersenne fold by shifts", 4, 70, 61),
    "curve448": ("Solinas fold", 1, 281, 247),
    "p256": ("Montgomery-friendly", 8, 124, 108),
    "p384": ("Montgomery by complement", 18, 284, 252),
    "2^240*(2^16-88)-1": ("Montgomery-friendly", 4, 112, 96),
    "p434": ("Montgomery-friendly", 28, 319, 279),
    "bn254": ("Montgomery", 20, 149, 133),
    "bls12-381": ("Montgomery", 42, 297, 268),
    "2^63-25": ("pseudo-Mersenne fold", 2, 17, 16),
}


@pytest.mark.parametrize("prime", COSTS)
def test_reduction_and_cost(prime):
    reduction, multiplications, *most_instructions = COSTS[prime]
    plan = plan_field(read_prime(prime))
    n = plan.limbs
    assert plan.reduction == reduction
    for text, products, most in zip(
        ("r = a*b", "r = a^2"), (n * n, n * (n + 1) // 2), most_instructions, strict=True
    ):
        assert count_multiplications(kernel(prime, text).ops) == products + multiplications
        assert len(mnemonics(kernel(prime, text))) <= most


@pytest.mark.parametrize(
    ("prime", "subtracts"), [("2^240*(2^14-127)-1", False), ("bn254", False), ("2^240*(2^16-88)-1", True)]
)
def test_two_spare_bits_spare_the_final_subtraction(prime, subtracts):
    assert ("sbb" in mnemonics(kernel(prime, "r = a*b"))) == subtracts


def test_each_path_multiplies_in_its_own_way():
    def used(path, **choices):
        return {"mul", "mulx", "adox"} & set(mnemonics(kernel("2^127-1", "r = a*b", path, **choices)))

    assert (used("adx"), used("adx", product="comba"), used("x64")) == ({"mulx", "adox"}, {"mulx"}, {"mul"})
