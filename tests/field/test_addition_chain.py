import random

import pytest

from ecgen.field.addition_chain import addition_chain, chain_cost


def test_each_link_uses_earlier_powers_and_the_last_is_the_exponent():
    rng = random.Random(1)
    runs = (
        int("".join(rng.choice("01") * rng.randrange(1, 40) for _ in range(12)) + "1", 2) for _ in range(50)
    )
    for exponent in [*range(1, 300), *runs, *(rng.getrandbits(300) | 1 for _ in range(10))]:
        powers = [1]
        for link in addition_chain(exponent):
            assert link.base in powers
            assert link.factor in (0, *powers)
            powers.append(link.base * 2**link.squarings + link.factor)
        assert powers[-1] == exponent


@pytest.mark.parametrize(
    ("exponent", "cost"),
    [
        ((2**255 - 19) // 8, (13, 251)),
        ((2**506 - 45) // 4, (14, 503)),
        ((2**256 - 2**224 + 2**192 + 2**96 - 1) // 4, (12, 253)),
    ],
)
def test_chains_get_no_longer(exponent, cost):
    assert sum(chain_cost(addition_chain(exponent))) <= sum(cost)
