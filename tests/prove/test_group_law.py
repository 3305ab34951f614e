"""The prover's own group law: what it ties to it, what it refuses, and the arithmetic that it rests on."""

import itertools
import random
from dataclasses import replace

import pytest

from ecgen.emit.generate import generate
from ecgen.library.contents import make_library
from ecgen.library.core.statements import describe_formula
from ecgen.library.options import Options
from ecgen.library.request import read_request
from ecgen.prove.core.cases import in_every_case
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedField, StatedFormula
from ecgen.prove.group.curve import Group
from ecgen.prove.group.multiples import Recoding, SecretScalar, greatest_magnitude, is_never_zero
from ecgen.prove.group.ring import Ring
from ecgen.prove.group.ties import tie
from ecgen.statements.part import to_json
from support.curves import curve_file
from support.reference import Number
from support.tiny_curves import Tiny

CURVES = {
    "a = -3": Tiny("weierstrass", 103, a=-3, b=15),
    "cofactor 12": Tiny("weierstrass", 257, a=50, b=15),
    "incomplete": Tiny("edwards", 211, a=-1, d=11),
    "j = 1728": Tiny("edwards", 53, a=-3, d=3),
    "any a": Tiny("edwards", 241, a=7, d=8),
}


def roles_of(curve):
    library = make_library(read_request(Options(curve=str(curve), targets=("c",))))
    field = library.fields.get("fe2", library.fields["fe"])
    i_squared = field.plan.i_squared if field.degree == 2 else 0
    group = Group.read(
        to_json(library.curve), StatedField(field.plan.prime, 1, 1, 0, field.degree, i_squared=i_squared)
    )
    kernels = library.kernels.operations
    return group, {
        role: StatedFormula.read(to_json(describe_formula(kernels[f"role_{role}"])))
        for role in library.curve.roles
    }


def is_tied(*arguments):
    try:
        tie(*arguments)
    except NotProved:
        return False
    return True


def evaluate(formula, inputs, p):
    values = list(inputs)
    for kind, *args in map(str.split, formula.operations):
        if kind == "const":
            top, _, bottom = args[0].partition("/")
            values.append(int(top) * pow(int(bottom or 1), -1, p))
            continue
        a, b, c = ([values[int(arg)] for arg in args] + [0, 0])[:3]
        values.append(
            {"add": a + b, "sub": a - b, "mul": a * b, "neg": -a, "select": c if a % p else b}[kind] % p
        )
    return [values[position] % p for position in formula.results]


def mutants(formula, rng):
    for index, line in enumerate(formula.operations):
        kind, *args = line.split()
        if kind == "const":
            changed = f"const {rng.randrange(5)} 0"
        elif kind in ("add", "sub") and rng.random() < 0.5:
            changed = " ".join([{"add": "sub", "sub": "add"}[kind], *args])
        else:
            args[rng.randrange(len(args))] = str(rng.randrange(len(formula.inputs) + index))
            changed = " ".join([kind, *args])
        yield replace(
            formula, operations=(*formula.operations[:index], changed, *formula.operations[index + 1 :])
        )


def adds_rightly(tiny, formula):
    """A complete Jacobian addition, on all pairs from a sample that has every kind of point."""
    law, p = tiny.law, tiny.law.p
    sample = [None, *tiny.points[:6], *(point for point in tiny.points if point[1] == 0)]
    for first, second in itertools.product(sample, repeat=2):
        operands = ((point, z) for point, z in ((first, 3), (second, 5)))
        inputs = [v for xy, z in operands for v in ((xy[0] * z**2, xy[1] * z**3, z) if xy else (z, 7, 0))]
        x, y, z = evaluate(formula, inputs, p)
        if ((x * pow(z, -2, p) % p, y * pow(z, -3, p) % p) if z else None) != law.add(first, second):
            return False
    return True


@pytest.mark.parametrize(
    "curve", [*(tiny.file for tiny in CURVES.values()), "gls1271", "gls4-j0"], ids=[*CURVES, "ted", "jac"]
)
def test_each_built_in_formula_is_tied_and_none_with_its_outputs_exchanged(curve):
    group, formulas = roles_of(curve)
    for role, formula in formulas.items():
        first, second, *rest = formula.results
        assert is_tied(group, role, formula), role
        assert not is_tied(group, role, replace(formula, results=(second, first, *rest))), role


def test_a_changed_complete_addition_is_tied_only_if_it_is_right():
    tiny = CURVES["cofactor 12"]
    group, formulas = roles_of(tiny.file)
    assert adds_rightly(tiny, formulas["complete_add"])
    changed = list(mutants(formulas["complete_add"], random.Random(1)))
    tied = [formula for formula in changed if is_tied(group, "complete_add", formula)]
    assert len(tied) < len(changed) // 4 and all(adds_rightly(tiny, formula) for formula in tied)


def test_a_fast_addition_does_not_pass_for_a_complete_one():
    group, formulas = roles_of(CURVES["a = -3"].file)
    with pytest.raises(NotProved, match="where Q = P"):
        tie(group, "complete_mixed_add", formulas["mixed_add"])
    group, formulas = roles_of(CURVES["incomplete"].file)
    assert not is_tied(group, "double", formulas["repeated_double"])
    assert not is_tied(group, "repeated_double", formulas["double"])


def test_a_conjugate_of_p_is_not_taken_for_one_of_2p():
    """The prover forgets P once it has 2P. Here X gains conj(some value) - conj(X1), which is 0 only for X1."""
    group, formulas = roles_of("ted1271gls")
    formula = formulas["double_add"]
    first, end = len(formula.inputs), len(formula.inputs) + len(formula.operations) + 1

    def moved(line):
        kind, *args = line.split()
        return line if kind == "const" else " ".join([kind, *(str(int(x) + (int(x) >= first)) for x in args)])

    x, *rest = (position + 1 for position in formula.results)
    for other in range(first + 1, first + 20):
        added = f"conj {other}", f"sub {end} {first}", f"add {x} {end + 1}"
        changed = replace(formula, operations=("conj 0", *map(moved, formula.operations), *added))
        assert not is_tied(group, "double_add", replace(changed, results=(end + 2, *rest)))


def test_only_formulas_without_a_may_share_a_z():
    group, formulas = roles_of(CURVES["a = -3"].file)
    assert is_tied(group, "mixed_add", formulas["mixed_add"], True)
    assert not is_tied(group, "double", formulas["double"], True)


DOUBLING = """# inputs: X1 Y1 Z1
# outputs: X3 Y3 Z3
M := 3*(X1 - Z1^2)*(X1 + Z1^2); S := 4*X1*Y1^2; X := M^2 - 2*S; Y := M*(S - X) - 8*Y1^4;
K := {};
X3 := X*K^2; Y3 := Y*K^3; Z3 := 2*Y1*Z1*K;
"""


@pytest.mark.parametrize(("scale", "is_proved"), [("5*Z1 + 1 - 1", True), ("X1^2 + Z1^4", False)])
def test_a_users_formula_costs_the_mark_only_if_it_cannot_be_tied(scale, is_proved, tmp_path):
    """-1 is no square modulo 103, so the second scale is never 0 either, but no division shows that."""
    file = curve_file(
        CURVES["a = -3"].text + '[formulas]\ndouble = "twice.mpl"\n', twice=DOUBLING.format(scale)
    )
    only = ("point_mul", "point_double", "point_add")
    options = Options(curve=str(file), only=only, targets=("adx",), allow=("weak-curve", "sampled-formula"))
    directory, result = generate(options, tmp_path / "out")
    marks = [result.manifest["functions"][f"mine_{function}"]["proved"] for function in only]
    assert marks == [is_proved, is_proved, True]
    header = " ".join((directory / "mine.h").read_text().replace("*", "").split())
    assert ("the formula for double: it is not shown to follow the group law" in header) is not is_proved


# The complete addition of Renes, Costello and Batina, on Jacobian operands.
COMPLETE = """# inputs: X1 Y1 Z1 X2 Y2 Z2
# outputs: X3 Y3 Z3
U1 := X1*Z1; V1 := select(Z1, 1, Y1); W1 := Z1^3; U2 := X2*Z2; V2 := select(Z2, 1, Y2); W2 := Z2^3;
xx := U1*U2; yy := V1*V2; zz := W1*W2; xy := U1*V2 + V1*U2; yz := V1*W2 + W1*V2; xz := U1*W2 + W1*U2;
A := a*xz + 3*b*zz; B := a*xx + 3*b*xz - a^2*zz; C := 3*xx + a*zz;
Z3 := yz*(yy + A) + xy*C;
X3 := (xy*(yy - A) - yz*B)*Z3; Y3 := ((yy + A)*(yy - A) + C*B)*Z3^2;
"""


def with_complete_addition(tiny):
    return curve_file(tiny.text + '[formulas]\ncomplete_add = "complete.mpl"\n', complete=COMPLETE)


def test_a_users_complete_projective_addition_keeps_the_mark(tmp_path):
    file, allow = with_complete_addition(CURVES["a = -3"]), ("weak-curve",)
    _, result = generate(
        Options(curve=str(file), only=("point_add",), targets=("adx",), allow=allow), tmp_path / "out"
    )
    assert result.manifest["functions"]["mine_point_add"]["proved"]


def test_a_changed_projective_addition_is_tied_only_if_it_is_right():
    tiny = CURVES["a = -3"]
    group, formulas = roles_of(with_complete_addition(tiny))
    formula = formulas["complete_add"]
    assert adds_rightly(tiny, formula) and is_tied(group, "complete_add", formula)
    changed = list(mutants(formula, random.Random(1)))
    tied = [formula for formula in changed if is_tied(group, "complete_add", formula)]
    assert len(tied) < len(changed) // 4 and all(adds_rightly(tiny, formula) for formula in tied)
    # Where P - Q has order 2, the formula gives (0, 0, 0).
    assert not is_tied(replace(group, cofactor=2), "complete_add", formula)


def test_polynomials_compute_as_the_field_does():
    rng, p = random.Random(2), 103
    ring = Ring(StatedField(p, 1, 1, p - 1, 2, i_squared=-1))
    variables = [ring.unknown(), ring.unknown(is_unit=True)]
    at = {0: Number(p, (5, 7)), 1: Number(p, (11, 2))}

    def value(polynomial):
        total = Number(p, (0, 0))
        for monomial, coefficient in polynomial.terms.items():
            high, low = divmod(monomial, 1 << 16)
            total += Number(p, coefficient) * at[0] ** low * at[1] ** (high % (p * p - 1))
        return total

    def drawn():
        terms = (variables[0] ** rng.randrange(3) * variables[1] ** rng.randrange(3) for _ in range(3))
        return sum(
            (term * ring.constant(rng.randrange(p), rng.randrange(p)) for term in terms), ring.constant(1)
        )

    for _ in range(50):
        a, b = drawn(), drawn()
        assert (value(a * b), value(a - b)) == (value(a) * value(b), value(a) - value(b))
        assert (a * b).divided_by(b) == a and (b.is_constant or (a * b + 1).divided_by(b) is None)
        unit, rest = (a * variables[1] ** -2).without_units()
        assert unit.is_unit and rest == a.without_units()[1] and value(unit * rest) * at[1] ** 2 == value(a)
        assert a.conjugate().conjugate() == a != a.conjugate()


def test_a_power_cannot_overflow_into_another_variable():
    power = Ring(StatedField(103, 1, 1, 102)).unknown()
    with pytest.raises(NotProved, match="degree is too high"):
        for _ in range(16):
            power *= power


def test_every_series_of_answers_is_met_once():
    seen = []
    in_every_case(
        lambda case: seen.append((case.holds("a"), case.holds("a") and case.holds("b"), case.holds("c")))
    )
    assert sorted(seen) == [
        bits for bits in itertools.product((False, True), repeat=3) if bits[:2] != (False, True)
    ]


def test_the_bound_of_a_sum_of_signs_holds_for_every_part():
    rng, length = random.Random(3), 6
    for _ in range(300):
        recoding, lowest = Recoding(SecretScalar(0), length, (rng.randrange(1, 64),)), rng.randrange(length)
        weights = [rng.randrange(-9, 10) if i < lowest else -3 << i - lowest for i in range(length)]
        signs = (
            s
            for s in itertools.product((1, -1), repeat=length)
            if abs(sum(x << i for i, x in enumerate(s))) <= recoding.bounds[0]
        )
        sums = [sum(map(int.__mul__, weights, s)) for s in signs]
        by_bit = {recoding.bit(0, i): weight for i, weight in enumerate(weights) if weight}
        assert max(map(abs, sums)) <= greatest_magnitude(by_bit)
        assert not is_never_zero(by_bit) or 0 not in sums
