"""The generator and the prover must agree on every range, so both are tried on primes and formulas of every shape."""

import random
from itertools import islice

import pytest
from flint import fmpz

from ecgen.compile.fields import plan_field
from ecgen.curve.models import Edwards, Montgomery, Weierstrass
from ecgen.curve.role_formulas import builtin_formula
from ecgen.field.element import Field
from ecgen.field.plan import FieldType
from ecgen.formula.composing import compose, copying
from ecgen.formula.state import state_bound
from ecgen.lanes.digits.form import DigitForm
from ecgen.lanes.packed.loop import PackedStep, Record
from ecgen.lanes.short.form import ShortForm
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.packed import add_packed
from ecgen.library.core.packed_loop import PackedPlan
from ecgen.library.curves.packed_steps import (
    cached_ladder_steps,
    edwards_steps,
    homogeneous_steps,
    ladder_steps,
)
from ecgen.script.constants import as_constant
from ecgen.targets.registry import BY_NAME
from support.libraries import VECTOR_PATHS
from support.packed import NO_RIVAL, printed_from
from support.packed_trials import wrong_bodies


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


def some_foldable_prime(rng):
    """Short limbs need a cheap fold. From seven limbs on, each element lies in a pair of lanes."""
    while True:
        bits = rng.choice([rng.randrange(100, 260), rng.randrange(100, 260), rng.randrange(310, 420)])
        middle = rng.choice([0, 0, 0, 1 << bits // 2, 1 << rng.randrange(bits // 2)])
        candidates = (2**bits - middle - rng.getrandbits(rng.choice([3, 6, 10, 20])) for _ in range(200))
        if prime := next(
            (p for p in candidates if p.bit_length() == bits and fmpz(p).is_probable_prime()), None
        ):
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
        Record("fixed", copying(fixed, range(fixed)), is_fixed=True),
    )
    formula = compose(size + fixed, body, flags)
    meaning = compose(size + fixed + flags, lambda c, x: c.call(formula, x))
    steps = [
        PackedStep("enter", "", state.hold, state, [size]),
        PackedStep("fix", "", given.hold, given, [fixed]),
        PackedStep("step", "", formula, state, [state, given], meaning),
        PackedStep("leave", "", state.hold, size, [state]),
    ]
    return lambda _: PackedPlan(steps, {"step": 1}, is_literal=True), state_bound(stored.plan)


def some_curve(rng, field, stored):
    def coefficient():
        return field(rng.choice([-1, 1]) * (3 + rng.getrandbits(rng.choice([2, 5, 12, 22, 200]))))

    model = rng.choice(["weierstrass", "montgomery", "edwards"] if field.degree == 1 else ["edwards"])
    if model == "weierstrass":
        equation = Weierstrass(rng.choice([field(0), coefficient()]), coefficient())
    elif model == "montgomery":
        equation, is_cached = Montgomery(4 * coefficient() - 2, field(1)), rng.random() < 0.6
    else:
        equation = Edwards(rng.choice([field(-1), field(1), coefficient()]), coefficient())

    def plan(form):
        if model == "weierstrass":
            steps, entry = homogeneous_steps(equation, form.stored_scale)
            return PackedPlan(steps, {"homogeneous_double": 1}, (entry, 2))
        if model == "edwards":
            return PackedPlan(
                edwards_steps(equation, {}, form.stored_scale, form.slots, has_window=True)[0], {"add": 1}
            )
        step = builtin_formula(equation, "ladder_sum_step").as_kernel(model)
        return PackedPlan(
            cached_ladder_steps(equation, step) if is_cached else ladder_steps(step), {"step": 1}
        )

    return plan, 0


def try_one(case, make, path, kind):
    """Returns how many kernels it has proved. Those that this processor has are run too."""
    rng, target = random.Random(case), BY_NAME[path]
    prime, degree = (some_prime if kind is DigitForm else some_foldable_prime)(rng), rng.choice([1, 1, 1, 2])
    plan = plan_field(prime, layout=rng.choice(["private", "private", "montgomery", "plain"]))
    stored, kernels = FieldType("fe2" if degree == 2 else "fe", plan, degree), KernelSet([target])
    plan_for, bound = make(rng, Field.of(stored), stored)
    if not add_packed(
        kernels, "loop1", lambda x: [plan_for(x)] * isinstance(x, kind), stored, NO_RIVAL, bound
    ):
        return 0
    printed = printed_from(kernels, {stored.name: stored}, target)
    proved = [*map(printed.prove, printed.bodies)]
    if degree == 1 and path in VECTOR_PATHS:
        assert not wrong_bodies(printed, [*printed.bodies.items()], rng, 10)
    return len(proved)


@pytest.mark.parametrize(("path", "kind"), [("ifma", DigitForm), ("ifma", ShortForm), ("avx2", ShortForm)])
@pytest.mark.parametrize("make", [some_loop, some_curve])
@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.exhaustive) for seed in range(1, 12))]
)
def test_what_fits_is_proved(seed, make, path, kind):
    count = 3 if kind is DigitForm else 1
    fitting = filter(None, (try_one(case, make, path, kind) for case in range(100 * seed, 100 * seed + 30)))
    assert len([*islice(fitting, count)]) == count
