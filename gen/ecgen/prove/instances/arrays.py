"""Specifies the kernels that exist only on arrays, and so are not just many copies of an operation on one instance.

The steps of Montgomery's trick are put together by a routine; see inverses.py. Each other one is a step of a loop in C,
and that those steps add up to the public function is only tested.
"""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial

from ecgen.prove.core.algebra import Algebra, Parts
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.specification import on_elements
from ecgen.prove.instances.maker import PortMaker
from ecgen.prove.instances.ports import Batch, BatchPort, batch


def _scale(maker: PortMaker) -> Batch:
    ports = [
        maker.array("r", "output"),
        maker.array("a", "input"),
        BatchPort(maker.field.argument("c", "input"), "shared"),
    ]
    return maker.on_elements(ports, lambda f, x: [f.product(x[0], x[1], is_square=False)])


def _dot(maker: PortMaker) -> Batch:
    """A step of a dot product. Each lane has one instance from each group, and adds their products to its one sum."""

    def added(f: Algebra, x: list[Parts]) -> list[Parts]:
        pairs = zip(x[1 : 1 + maker.groups], x[1 + maker.groups :], strict=True)
        return [f.sum((1, x[0]), *((1, f.product(a, b, is_square=False)) for a, b in pairs))]

    ports = [
        replace(maker.array("sums", "both"), groups=1),
        maker.array("a", "input"),
        maker.array("b", "input"),
    ]
    return batch(maker.field, ports, on_elements(maker.field, (), (), added).apply)


def _raw(maker: PortMaker, f: Algebra, x: Parts, power: int) -> Parts:
    """Montgomery's trick reads (`power` 1) and writes (-1) an array's limbs as if they had the lanes' factor `unit`."""
    return f.sum((Fraction(maker.field.montgomery_r, maker.resting.unit) ** power, x))


def _times_unless_zero(maker: PortMaker, f: Algebra, running: Parts, a: Parts) -> Parts:
    return f.product(running, f.select(a, f.constant(["1", "0"]), _raw(maker, f, a, 1)), is_square=False)


def _inv_up(maker: PortMaker) -> Batch:
    """The first pass of Montgomery's trick: saves the product so far, and multiplies it by a unless that is 0."""
    ports = [maker.lanes("running", "both"), maker.lanes("saved", "output"), maker.array("a", "input")]
    return maker.on_elements(ports, lambda f, x: [_times_unless_zero(maker, f, *x), x[0]])


def _inv_down(maker: PortMaker) -> Batch:
    """The pass back, in which `running` is the inverse of the product up to and with a."""

    def step(f: Algebra, x: list[Parts]) -> list[Parts]:
        running, saved, a = x
        inverse = f.select(a, f.constant(["0", "0"]), f.product(running, saved, is_square=False))
        return [_times_unless_zero(maker, f, running, a), _raw(maker, f, inverse, -1)]

    ports = [maker.lanes("running", "both"), maker.array("r", "output"), maker.lanes("saved", "input")]
    return maker.on_elements([*ports, maker.array("a", "input")], step)


def _inv_enter(maker: PortMaker) -> Batch:
    ports = [maker.lanes("running", "output"), maker.array("a", "input")]
    return maker.on_elements(ports, lambda f, x: [_raw(maker, f, x[0], 1)])


def _inv_leave(maker: PortMaker) -> Batch:
    ports = [maker.array("r", "output"), maker.lanes("running", "input")]
    return maker.on_elements(ports, lambda f, x: [_raw(maker, f, x[0], -1)])


def _as_function(name: str, make: Callable[[PortMaker], Batch], maker: PortMaker) -> Batch:
    """Tells a routine that calls the kernel only that its outputs are some function of its inputs."""
    kernel = make(maker)
    outputs = sum(argument.parts for argument in kernel.arguments if argument.role != "input")

    def values(residues: Residues, inputs: list[Residue]) -> list[Residue]:
        return [residues.function((name, maker.field, maker.groups, k), *inputs) for k in range(outputs)]

    return replace(kernel, values=values)


def _chords_up(maker: PortMaker) -> Batch:
    """The first pass of many affine additions that share an inversion. `run` is a slope's denominator."""

    def step(f: Algebra, x: list[Parts]) -> list[Parts]:
        running, x1, x2 = x
        run = f.sum((1, x2), (-1, x1))
        return [f.product(running, run, is_square=False), running, x1, run]

    ports = [maker.lanes("running", "both"), maker.lanes("saved", "output", 3)]
    return maker.on_elements([*ports, maker.array("x1", "input"), maker.array("x2", "input")], step)


def _chords_down(maker: PortMaker) -> Batch:
    """The pass back, which gives the x and y of each sum, fully reduced."""

    def step(f: Algebra, given: list[Parts]) -> list[Parts]:
        running, saved, x1, run, y1, y2 = given
        times = partial(f.product, is_square=False)
        slope = times(f.sum((1, y2), (-1, y1)), times(running, saved))
        x = f.sum((1, f.product(slope, slope, is_square=True)), (-2, x1), (-1, run))
        return [x, f.sum((1, times(slope, f.sum((1, x1), (-1, x)))), (-1, y1)), times(running, run)]

    sums = BatchPort(
        replace(maker.field.argument("sums", "output", 2), bound=maker.field.prime - 1), groups=maker.groups
    )
    ports = [sums, maker.lanes("running", "both"), maker.lanes("saved", "input", 3)]
    return maker.on_elements([*ports, maker.array("y1", "input"), maker.array("y2", "input")], step)


def _cached_sums(maker: PortMaker) -> Batch:
    """The unified addition on an Edwards curve, with all three points as (Y - X, Y + X, 2Z, 2dT)."""
    stated = maker.manifest.json.get("curve") or {}
    if stated.get("model") != "edwards":
        raise NotProved("the library has no Edwards curve")

    def added(f: Algebra, x: list[Parts]) -> list[Parts]:
        a, d = (f.constant([str(int(part, 0)) for part in stated["coefficients"][name]]) for name in "ad")
        (m1, p1, z1, t1), (m2, p2, z2, t2), times = x[:4], x[4:], partial(f.product, is_square=False)
        low, high, both = times(m1, m2), times(p1, p2), times(z1, z2)
        c, a_plus_1 = times(f.inverse(d), times(t1, t2)), f.sum((1, a), (1, f.constant(["1", "0"])))
        crossed = times(f.sum((1, p1), (-1, m1)), f.sum((1, p2), (-1, m2)))
        e, h = f.sum((2, high), (-2, low)), f.sum((2, high), (2, low), (-1, times(a_plus_1, crossed)))
        less, more = f.sum((1, both), (-1, c)), f.sum((1, both), (1, c))
        x3, y3 = times(e, less), times(more, h)
        z3, t3 = times(less, more), times(d, times(e, h))
        return [f.sum((1, y3), (-1, x3)), f.sum((1, y3), (1, x3)), f.sum((2, z3)), f.sum((2, t3))]

    ports = [maker.array(name, "output" if name == "r" else "input", 4) for name in "rpq"]
    return maker.on_elements(ports, added)


_INVERTING = {"inv_enter": _inv_enter, "inv_up": _inv_up, "inv_leave": _inv_leave, "inv_down": _inv_down}
ON_ARRAYS: dict[str, Callable[[PortMaker], Batch]] = {
    "scale": _scale,
    "dot": _dot,
    **{name: partial(_as_function, name, make) for name, make in _INVERTING.items()},
    "chords_up": _chords_up,
    "chords_down": _chords_down,
    "cached_sums": _cached_sums,
}
