"""Roles are decided for all operands, not on samples."""

import itertools
import json
import random
import re
from pathlib import Path

import pytest

import ecgen
from ecgen.curve.catalogue import load_curve
from ecgen.curve.role_check import domain_exponent, find_violation
from ecgen.curve.role_decision import RoleDecision, decide_role
from ecgen.curve.role_formulas import choose_formulas, curve_constants
from ecgen.curve.role_trial import HeldPoint, Trial
from ecgen.curve.roles import ROLES
from ecgen.errors import InputError
from ecgen.script.load import load_script, load_text

FILES = Path(__file__).parent / "files"
SLOW_ROLES = ("repeated_double", "double_add", "mixed_double_add", "dedicated_add")
SUPERSINGULAR = 'model="weierstrass"\nprime=1061\na=0\nb=7\norder=59\ncofactor=18\n'
JACOBIAN = "# inputs: X1 Y1 Z1 X2 Y2 Z2\n# outputs: X3 Y3 Z3\n"
ADD = JACOBIAN + "(X, Y, Z) := jac_complete_add(X1, Y1, Z1, X2, Y2, Z2);\n"
EDWARDS_ADD = JACOBIAN + "(X, Y, Z) := ted_projective_add(X1, Y1, Z1, X2, Y2, Z2, a, d);\n"


def formula_of(curve, text):
    return load_text(text, defines=curve_constants(curve.equation)).formula(curve.prime)


def spoiled(text, condition):
    """Right except where the condition is zero."""
    return text + f"X3 := select({condition}, X + 1, X); Y3 := Y; Z3 := Z;"


def assert_built_in_roles_hold(name, wanted):
    curve = load_curve(name)
    for role, each in choose_formulas(curve).items():
        if wanted(role):
            # On these curves 16P is too long to expand.
            is_long = curve.model == "edwards" or curve.extension_degree == 2
            is_past_limits = role == "repeated_double" and is_long
            assert decide_role(curve, role, each.formula) == RoleDecision(exact=not is_past_limits), role


@pytest.mark.parametrize("name", ["p256", "ed25519", "curve25519"])
def test_the_built_in_formulas_are_right_for_all_operands(name):
    assert_built_in_roles_hold(name, lambda role: role not in SLOW_ROLES)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "name", ["p256", "jac256189", "secp256k1", "brainpoolP256r1", "jac1271gls", "ted256189", "ed448", "m506"]
)
def test_every_built_in_formula_is_right_for_all_operands(name):
    assert_built_in_roles_hold(name, lambda role: True)


def test_an_addition_that_is_not_complete_is_refused_with_its_operands():
    with pytest.raises(InputError, match="breaks the group law in the role complete_add") as caught:
        choose_formulas(load_curve(FILES / "incomplete_add.toml"))
    p = 2**256 - 2**32 - 977
    (x1, y1), (x2, y2) = (
        [int(value, 0) for value in re.search(rf"{name} = \((\S+), (\S+)\)", str(caught.value)).groups()]
        for name in "PQ"
    )
    assert (y1**2 - x1**3) % p == (y2**2 - x2**3) % p == 7
    assert x1 != x2
    assert (y1 + y2) % p == 0


def test_the_same_addition_holds_where_its_exceptions_are_not_rational(tmp_path):
    """With p = 2 mod 3, y determines x. The algebra cannot see that, so the answer is not called exact."""
    (tmp_path / "c.toml").write_text(SUPERSINGULAR)
    curve = load_curve(tmp_path / "c.toml")
    formula = load_script(FILES / "brier_joye.mpl").formula(curve.prime)
    assert decide_role(curve, "complete_add", formula) == RoleDecision(exact=False)


@pytest.mark.parametrize(
    ("name", "text", "condition"),
    [
        ("p256", ADD, "Z1 - 1"),
        ("p256", ADD, "Z1 - Z2"),
        ("p256", ADD, "X1"),
        ("p256", ADD, "X2 - 5*Z2^2 + select(Z2, 1, 0)"),
        ("p256", ADD, "X1*Z2^2 + X2*Z1^2 + select(Z1*Z2, 1, 0)"),
        ("jac1271gls", ADD.replace("add(", "add_any_a(").replace("Z2);", "Z2, a);"), "Z1 - 2*Z2"),
        ("ed25519", EDWARDS_ADD, "5*Y1 - 4*Z1"),
        ("ed25519", EDWARDS_ADD, "X1*Z2 - 2*Y2*Z1"),
    ],
    ids=lambda value: value[:12],
)
def test_a_fault_on_a_thin_set_of_operands_is_found(name, text, condition):
    curve = load_curve(name)
    formula = formula_of(curve, spoiled(text, condition))
    assert find_violation(curve, "complete_add", formula) is None
    assert decide_role(curve, "complete_add", formula).violation


@pytest.mark.parametrize(
    ("name", "text", "condition"),
    [
        ("p256", ADD, "X1 - Z1^2 + select(Z1, 1 - X1, 0)"),  # no point has x = 1
        ("ed25519", EDWARDS_ADD, "Y1 + Z1"),  # (0, -1) has order 2
    ],
    ids=lambda value: value[:12],
)
def test_a_fault_that_no_operand_meets_is_harmless(name, text, condition):
    curve = load_curve(name)
    assert decide_role(curve, "complete_add", formula_of(curve, spoiled(text, condition))) == RoleDecision(
        True
    )


def test_a_doubling_is_decided_on_the_twist_too():
    curve = load_curve("curve25519")
    text = "# inputs: X1 Z1\n# outputs: X3 Z3\n(X, Z3) := ladder_double(X1, Z1, a24);"
    formula = formula_of(curve, text + "X3 := select(X1 - 2*Z1, X + 1, X);")
    assert decide_role(curve, "double", formula).violation.points[0].x == 2


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.exhaustive) for n in range(1, 25))])
@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ('model="weierstrass"\nprime=11\na=-3\nb=1\norder=17\ncofactor=1', ADD),
        ('model="edwards"\nprime=23\na=1\nd=5\norder=5\ncofactor=4', EDWARDS_ADD),
    ],
    ids=["weierstrass", "edwards"],
)
def test_an_exact_verdict_agrees_with_trying_every_operand(tmp_path, monkeypatch, keys, text, seed):
    monkeypatch.setattr("ecgen.curve.role_decision.find_violation", lambda *_: None)
    (tmp_path / "c.toml").write_text(keys)
    curve, rng = load_curve(tmp_path / "c.toml"), random.Random(seed)
    equation, field = curve.equation, curve.field
    u, v, w = (rng.randrange(curve.prime) for _ in range(3))
    z1, z2 = ("Z1", "Z2") if curve.model == "edwards" else ("Z1^2", "Z2^2")
    both = f"select(X1 - {u}*{z1}, X2*{z1} - {v}*X1*{z2} - {w}*{z1}*{z2}, 1)"
    formula = formula_of(curve, spoiled(text, f"select(Z1*Z2, 1, {both})"))
    exponent = domain_exponent(curve, ROLES[curve.model]["complete_add"]) or curve.point_count
    points = [point for point in equation.points() if curve.multiply(exponent, point) == equation.identity]
    operands = [HeldPoint(point, field(2), (field(1), field(1))) for point in points]
    pairs = itertools.product(operands, repeat=2)
    is_wrong = any(Trial("complete_add", formula, equation, *pair).violation("") for pair in pairs)
    decision = decide_role(curve, "complete_add", formula)
    assert (decision.exact, decision.violation is not None) == (True, is_wrong)


def test_past_the_limits_the_report_and_the_header_say_sampled(tmp_path):
    (tmp_path / "c.toml").write_text(SUPERSINGULAR + '[formulas]\ncomplete_add = "add.mpl"\n')
    (tmp_path / "add.mpl").write_bytes((FILES / "brier_joye.mpl").read_bytes())
    with pytest.warns(UserWarning) as heard:
        ecgen.generate(
            curve=tmp_path / "c.toml",
            out=tmp_path / "out",
            only="point_add",
            target="c",
            allow=("weak-curve", "sampled-formula"),
        )
    assert any("complete_add was only sampled" in str(each.message) for each in heard)
    assert "complete_add was only sampled" in (tmp_path / "out" / "c.h").read_text()
    roles = json.loads((tmp_path / "out" / "manifest.json").read_text())["curve"]["roles"]
    assert [role for role, each in roles.items() if each["only_sampled"]] == ["complete_add"]
