"""The prover follows the generator's hints by rules of thumb, so it is tried on primes and formulas of every shape."""

import random

import pytest
from flint import fmpz

from ecgen.compile.fields import plan_field
from ecgen.curve.models import Edwards, Montgomery, Weierstrass
from ecgen.curve.role_formulas import builtin_formula
from ecgen.field.element import Field
from ecgen.field.plan import FieldType
from ecgen.formula.composing import compose, copying
from ecgen.formula.state import state_bound
from ecgen.lanes.packed.form import PackedForm
from ecgen.lanes.packed.loop import Record, Step
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.packed import PackedPlan, add_packed
from ecgen.library.curves.packed_steps import edwards_steps, homogeneous_steps, ladder_steps
from ecgen.script.constants import as_constant
from ecgen.targets.registry import BY_NAME
from support.packed import printed_from

IFMA = BY_NAME["ifma"]


def some_prime(rng):
    """Often with few bits to spare in its highest digit, or with few in it."""
    while True:
        bits = 52 * rng.choice([3, 3, 4, 4, 5, 6]) - rng.choice([0, 1, 2, 3, 4, 5, 6, 8, 13, 30, 40, 50])
        sparse = sum(rng.choice([-1, 1]) << rng.randrange(bits - 2) for _ in range(3))
        shapes = [
            lambda n=bits: 2**n - rng.getrandbits(rng.choice([8, 20, 40, 60])),
            lambda n=bits: (2**14 - rng.randrange(2**10) << n - 14) - 1,
            lambda n=bits, rest=sparse: 2**n + rest + rng.choice([-1, 1]),
            lambda n=bits: (rng.getrandbits(n - 60) | 1 << n - 61) * 2**60 + 1,
            lambda n=bits: rng.getrandbits(n) | 1 << n - 1,
        ]
        shape = rng.choice(shapes)
        if prime := next((p for p in (shape() for _ in range(300)) if fmpz(p).is_probable_prime()), None):
            return prime


def some_loop(rng, field, stored):
    size, fixed, flags = rng.randint(1, 6), rng.randint(1, 3), rng.randint(0, 1)

    def body(c, x):
        values = x[: size + fixed]
        for _ in range(rng.randint(4, 24)):
            a, b = rng.choice(values[-8:]), rng.choice(values)
            kind = rng.choice(["add", "sub", "sub", "mul", "mul", "neg", "times", "constant", "select"])
            number = as_constant(
                field(rng.choice([-1, 1]) * rng.getrandbits(rng.choice([2, 4, 6, 12, 22, 90])))
            )
            if kind in ("times", "constant"):
                values.append(c.times(number, a) if kind == "times" else c.constant(number))
            elif kind == "select":
                values.append(c.apply(kind, x[-1], a, b) if flags else a)
            else:
                values.append(c.apply(kind, *(a, b)[: 1 if kind == "neg" else 2]))
        return [rng.choice(values[-2 * size :]) for _ in range(size)]

    state, given = (
        Record("state", copying(size, range(size)), True),
        Record("fixed", copying(fixed, range(fixed))),
    )
    formula = compose(size + fixed, body, flags)
    meaning = compose(size + fixed + flags, lambda c, x: c.call(formula, x))
    steps = [
        Step("enter", "", state.hold, state, [size]),
        Step("fix", "", given.hold, given, [fixed]),
        Step("step", "", formula, state, [state, given], meaning),
        Step("leave", "", state.hold, size, [state]),
    ]
    return PackedPlan("loop1", steps, {"step": 1}, is_literal=True, input_bound=state_bound(stored.plan))


def some_curve(rng, field, stored):
    def coefficient():
        return field(rng.choice([-1, 1]) * (3 + rng.getrandbits(rng.choice([2, 5, 12, 22, 200]))))

    model = rng.choice(["weierstrass", "montgomery", "edwards"] if field.degree == 1 else ["edwards"])
    scale = PackedForm.of(stored.plan, IFMA.packed.processor.shape).stored_scale
    if model == "weierstrass":
        steps, entry = homogeneous_steps(
            Weierstrass(rng.choice([field(0), coefficient()]), coefficient()), scale
        )
        return PackedPlan("window", steps, {"homogeneous_double": 1}, (entry, 2))
    if model == "montgomery":
        equation = Montgomery(4 * coefficient() - 2, field(1))
        step = builtin_formula(equation, "ladder_sum_step").as_kernel(model)
        return PackedPlan("ladder", ladder_steps(equation, step, rng.random() < 0.7), {"step": 1})
    equation = Edwards(rng.choice([field(-1), field(1), coefficient()]), coefficient())
    return PackedPlan("sums", edwards_steps(equation, scale, has_window=True), {"add": 1})


@pytest.mark.parametrize("make", [some_loop, some_curve])
@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.exhaustive) for seed in range(1, 12))]
)
def test_what_fits_is_proved(make, seed):
    proved = 0
    for case in range(4 * seed, 4 * seed + 4):
        rng = random.Random(case)
        prime, degree = some_prime(rng), rng.choice([1, 1, 1, 2])
        plan = plan_field(prime, layout=rng.choice(["private", "private", "montgomery", "plain"]))
        stored, kernels = FieldType("fe2" if degree == 2 else "fe", plan, degree), KernelSet()
        if add_packed(kernels, make(rng, Field.of(stored), stored), stored, IFMA, rival_cycles=10**9):
            printed = printed_from(kernels, {stored.name: stored})
            proved += len([*map(printed.prove, printed.bodies)])
    assert proved
