"""The prover's quotients and products of signed expressions, against Python's integers."""

import operator
import random

import pytest

from ecgen.prove.core.substitution import Substitution, derivation, variable
from ecgen.prove.core.words import ONE, WORD, Words, linear


def settle(known, form, value):
    """A new variable takes the value that the form needs. Ever after, it must fit every form that it is in."""
    rest = value - sum(c * known[word] for word, c in form.items() if word in known)
    new = [word for word in form if word not in known]
    if not new:
        assert rest == 0
        return
    (word,) = new
    known[word], remainder = divmod(rest, form[word])
    assert remainder == 0 and word.low <= known[word] <= word.high


@pytest.mark.parametrize("seed", range(40))
def test_each_variable_has_one_value_within_its_range(seed):
    rng, values, known, pool = random.Random(seed), Substitution(()), {ONE: 1}, []
    for _ in range(2):
        low, high = -rng.choice([0, 1, 4, 16]), rng.choice([1, 3, 15])
        pool.append((variable(low, high), rng.choice([low, high, rng.randint(low, high)])))
        settle(known, *pool[-1])
    for _ in range(400):
        (a, x), (b, y) = rng.choices(pool[: rng.choice([2, 6])], k=2)
        i, j, constant = rng.choice([1, -1, 2, 3, 4, 8]), rng.choice([0, 0, 1, -2, 16]), rng.randint(-9, 9)
        form, value, bits = linear((i, a), (j, b), plus=constant), i * x + j * y + constant, rng.randint(0, 7)
        pool.append((values.quotient(form, bits), value >> bits))
        settle(known, *pool[-1])
        settle(known, values.remainder(form, bits), value % (1 << bits))
    (a, x), (b, y) = pool[:2]
    settle(known, values.product(a, b), x * y)
    settle(known, values.product(linear((3, b), plus=-2), linear((-1, a), plus=5)), (3 * y - 2) * (5 - x))


@pytest.mark.parametrize("function", [operator.and_, operator.or_, operator.xor])
@pytest.mark.parametrize("mask", [0, 1, 7, WORD - 1])
def test_logic_with_a_mask_is_worked_out(function, mask):
    words = Words()
    a, b = words.unknown(), words.unknown()
    result = words.bitwise(function, a, b)
    for x in (0, 5, 12, -3):
        values = Substitution([(a, linear(plus=x)), (b, linear(plus=mask))])
        assert values.value(result) == linear(plus=function(x % WORD, mask))


def test_what_the_ranges_leave_open_is_not_shown():
    words = Words()
    a, b = words.unknown(), words.unknown()
    sign, both = words.shifted(a, 63), words.bitwise(operator.and_, a, b)
    assert Substitution([(a, variable(-9, -1))]).holds(sign, {ONE: 1})
    values = Substitution([(a, variable(-9, 0)), (b, linear(plus=2))])
    assert not any(values.holds(word, linear(plus=x)) for word in (sign, both) for x in (0, 1, 2))


def test_derivations_are_equal_only_for_the_same_operations_on_the_same_places():
    def derived(shift=1, factor=2, high=1000, is_swapped=False, function=operator.xor):
        words = Words()
        a, b = words.unknown(high), words.unknown(high)
        x, y = (b, a) if is_swapped else (a, b)
        mixed = words.bitwise(function, words.shifted(x, shift), y, 1023)
        return derivation([words.defined({mixed: factor, y: 1})], [a, b])

    changes = [
        {},
        {"shift": 2},
        {"factor": 3},
        {"high": 999},
        {"is_swapped": True},
        {"function": operator.or_},
    ]
    assert derived() == derived()
    assert len({derived(**change) for change in changes}) == len(changes)
