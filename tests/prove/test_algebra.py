"""The residue normal form and the specifications, against Python integers."""

import random

import pytest

from ecgen.prove.core.algebra import Algebra
from ecgen.prove.core.manifest import StatedField, StatedFormula
from ecgen.prove.core.residues import Residues
from ecgen.prove.core.specification import of_field_operation, of_formula
from support.reference import ARITHMETIC, Number

I_SQUARED = {5: 2, 7: -1, 17: 3, 73: 5, 2**61 - 1: -1, 2**255 - 19: 2}
PRIMES = tuple(I_SQUARED)


def evaluate(residues, residue, point):
    """What a normal form stands for, read from its tables."""
    p, keys = residues.prime, list(residues._factors)

    def factor(number):
        kind, content = keys[number]
        if kind == "variable":
            return point[content]
        if kind == "sum":
            return total(content)
        return int(any(total([(monomial, 1)]) for monomial in content))

    def total(terms):
        result = 0
        for monomial, term in terms:
            for number, power in residues._monomials[monomial].items():
                term *= pow(factor(number), power, p)
            result += term
        return result % p

    return total(residue.items())


def some_number(rng, p):
    return rng.choice([0, 1, p - 1, rng.randrange(p), rng.randrange(p)])


@pytest.mark.parametrize("p", PRIMES)
def test_a_normal_form_has_the_value_of_its_expression(p):
    """So equal forms are equal values, which is all that a proof needs."""
    rng = random.Random(p)
    for _ in range(100):
        residues, point = Residues(p), [some_number(rng, p) for _ in range(3)]
        made = [(residues.variable(i), value) for i, value in enumerate(point)]
        for _ in range(10):
            (a, x), (b, y), c, d = rng.choice(made), rng.choice(made), rng.randint(-p, p), rng.randint(-2, 2)
            form, value = rng.choice(
                [
                    (residues.linear([(c, a), (d, b)]), c * x + d * y),
                    (residues.product(a, b), x * y),
                    (residues.nonzero([a, b]), int(bool(x or y))),
                    (residues.constant(c), c),
                ]
            )
            assert evaluate(residues, form, point) == value % p
            made.append((form, value % p))


def test_regrouping_compares_equal_and_other_values_do_not():
    residues = Residues(101)
    times, linear = residues.product, residues.linear
    a, b, c = map(residues.variable, "abc")
    assert times(times(a, b), c) == times(b, times(c, a))
    assert times(linear([(2, a), (6, b)]), c) == linear([(2, times(c, linear([(3, b), (1, a)])))])
    assert residues.nonzero([linear([(5, a)])]) == residues.nonzero([a])
    different = [
        a,
        times(a, a),
        times(a, b),
        linear([(1, a), (1, b)]),
        residues.nonzero([a]),
        linear([(2, a)]),
    ]
    assert all(x != y for i, x in enumerate(different) for y in different[:i])


@pytest.mark.parametrize("p", PRIMES)
@pytest.mark.parametrize("karatsuba", [False, True])
def test_the_identities_for_the_quadratic_extension(p, karatsuba):
    rng, residues = random.Random(p), Residues(p)
    algebra = Algebra(residues, StatedField(p, 4, 1, p - 1, 2, karatsuba, I_SQUARED[p]))
    a, b = ([residues.variable(2 * i), residues.variable(2 * i + 1)] for i in range(2))
    forms = (algebra.product(a, b, is_square=False), algebra.product(a, a, is_square=True), algebra.conj(a))
    for _ in range(50):
        point = [some_number(rng, p) for _ in range(4)]
        x, y = Number(p, tuple(point[:2])), Number(p, tuple(point[2:]))
        for parts, wanted in zip(forms, (x * y, x * x, x.conj()), strict=True):
            assert tuple(evaluate(residues, part, point) for part in parts) == wanted.parts


def check_specification(specification, field, function):
    p, rng, residues = field.prime, random.Random(1), Residues(field.prime)
    count = sum(argument.parts for argument in specification.arguments if argument.role == "input")
    forms = specification.values(residues, [residues.variable(i) for i in range(count)])
    for _ in range(30):
        stored = [some_number(rng, p) for _ in range(count)]
        inputs = (Number(p, tuple(stored[i : i + field.degree])) for i in range(0, count, field.degree))
        results = function(*(each / field.montgomery_r for each in inputs))
        wanted = [part for result in results for part in (result * field.montgomery_r).parts]
        assert [evaluate(residues, form, stored) for form in forms] == wanted


FIELDS = [
    StatedField(2**61 - 1, 1, 1, 2**61),
    StatedField(73, 1, 2**64, 72),
    StatedField(73, 1, 2**64, 72, degree=2, i_squared=5),
]


@pytest.mark.parametrize("operation", ARITHMETIC)
def test_each_specification_is_the_documented_function(operation):
    for field in FIELDS:
        check_specification(of_field_operation(field, operation), field, ARITHMETIC[operation])


@pytest.mark.parametrize("field", FIELDS)
def test_a_formula_means_its_operations(field):
    operations = [
        "const 3/2 0",
        "mul 3 0",
        "sub 4 1",
        "neg 2",
        "mul 5 5",
        "conj 7",
        "add 8 6",
        "select 0 9 1",
    ]
    formula = StatedFormula("fe", "abc", "rs", operations, [10, 9])

    def function(a, b, c):
        s = ((3 * a / 2 - b) ** 2).conj() - c
        return [b if a else s, s]

    check_specification(of_formula(field, formula), field, function)
