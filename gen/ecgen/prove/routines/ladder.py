"""The Montgomery ladder of RFC 7748, section 5, from its input bytes to its output bytes.

The RFC's state is u and two points, which each step exchanges if its bit differs from the last. A routine may hold
each point as (x, z) or as (x + z, x - z), and times any constant but 0: the step is homogeneous in each point, and the
final quotient cancels the factor. A step's formula is multiplied out and compared with the RFC's once. From then on
only the data flow between steps is checked, and what comes before and after them is multiplied out afresh.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedField, StatedLibrary
from ecgen.prove.core.meaning import Meanings
from ecgen.prove.core.polynomials import Polynomials
from ecgen.prove.core.residues import Residue, inverse_of
from ecgen.prove.core.specification import Specification
from ecgen.prove.core.trace import Datum, Promise, Trace, TracedCall, TracedValue, bits_of, exclusive_or
from ecgen.prove.routines.field import RESULT, byte_string, encoding

Point = list[Residue]
Form = Callable[[Polynomials, Point], Point]  # how a routine holds (x, z): `as_quotient` or `as_sums`
_Held = TypeVar("_Held")
_STATE = 5  # elements: u and two points
_OWN_DOUBLING = "the script role_double"


def as_quotient(_: Polynomials, point: Point) -> Point:
    return point


def as_sums(ring: Polynomials, point: Point) -> Point:
    x, z = point
    return [ring.linear([(1, x), (1, z)]), ring.linear([(1, x), (-1, z)])]


@dataclass(frozen=True)
class RfcCurve:
    """y^2 = x^3 + a x^2 + x."""

    field: StatedField
    a: int

    def step(self, ring: Polynomials, x1: Residue, first: Point, second: Point) -> tuple[Point, Point]:
        times = ring.product
        a24 = (self.a - 2) * inverse_of(4, ring.prime)
        (a, b), (c, d) = as_sums(ring, first), as_sums(ring, second)
        aa, bb = times(a, a), times(b, b)
        e = ring.linear([(1, aa), (-1, bb)])
        total, difference = as_sums(ring, [times(d, a), times(c, b)])
        doubled = [times(aa, bb), times(e, ring.linear([(1, aa), (a24, e)]))]
        return doubled, [times(total, total), times(x1, times(difference, difference))]

    def double(self, ring: Polynomials, point: Point) -> Point:
        """The first point of a step, which depends on nothing else."""
        return self.step(ring, {}, point, point)[0]

    def is_step(self, callee: Promise, form: Form) -> bool:
        ring = Polynomials(self.field.prime)
        u, *coordinates = map(ring.variable, range(5))
        points = coordinates[:2], coordinates[2:]
        stored = [ring.linear([(self.field.montgomery_r, u)]), *form(ring, points[0]), *form(ring, points[1])]
        for swap in (0, 1):
            after = _state_after(stored, callee.apply(ring, [*stored, ring.constant(swap)]))
            wanted = self.step(ring, u, points[swap], points[1 - swap])
            if after[0] != stored[0] or not _holds(ring, form, after, wanted):
                return False
        return True

    def is_doubling(self, callee: Promise) -> bool:
        ring = Polynomials(self.field.prime)
        point = [ring.variable(0), ring.variable(1)]
        return ring.are_proportional(callee.apply(ring, point), self.double(ring, point))


def _state_after(inputs: Sequence[_Held], outputs: Sequence[_Held]) -> list[_Held]:
    """A step either gives u back before the points, or only reads it."""
    return [*inputs[: _STATE - len(outputs)], *outputs]


def _holds(ring: Polynomials, form: Form, state: Sequence[Residue], points: Sequence[Point]) -> bool:
    return all(ring.are_proportional(state[1 + 2 * i : 3 + 2 * i], form(ring, points[i])) for i in (0, 1))


def of_ladder(manifest: StatedLibrary, _path: str, operation: str) -> Specification | None:
    stated = manifest.json.get("routines", {}).get("dh" if operation == "dh_public" else operation, {})
    if operation not in ("dh", "dh_public", "ladder") or stated.get("kind") != "ladder":
        return None
    field, curve = manifest.fields["fe"], manifest.json["curve"]
    secret = byte_string("k", field)
    # Callers have no `values` to apply to u, so they may pass a constant for it.
    arguments = [encoding("out", field), secret, replace(byte_string("u", field), is_integer=False)]
    clamp = (curve["dh"]["clamp_low_bits"], curve["dh"]["clamp_top_bit"]) if operation == "dh" else None
    ladder = _LadderProof(
        RfcCurve(field, int(curve["coefficients"]["A"][0], 0)),
        clamp,
        stated["rfc_7748"],
        _own_steps(manifest),
    )
    if operation == "dh_public":
        follows = partial(_check_public_key, int(curve["dh"]["base_u"], 0))
        return Specification(arguments[:2], field.prime, follows=follows, label=ladder.label)
    return Specification(
        [*arguments, RESULT] if clamp else arguments, field.prime, follows=ladder.follows, label=ladder.label
    )


def _check_public_key(base_u: int, trace: Trace) -> None:
    """On a curve without a comb, `dh_public` must be one call of `dh`."""
    found = [(call.operation, call.inputs, call.outputs[:1]) for call in trace.calls]
    if found != [("dh", [*trace.inputs, base_u], trace.outputs)]:
        raise NotProved("the output is not shown to be what dh gives for the secret and the base point")


def _own_steps(manifest: StatedLibrary) -> list[str]:
    """The names of the curve's ladder step, and of each vector kernel to which the manifest gives the same formula."""
    roles = [name for name in ("role_ladder_step", "role_ladder_sum_step") if name in manifest.formulas]
    return [
        f"the script {name}"
        for name in (*roles, "lanes_ladder_step", "packed_ladder_step", "packed32_ladder_step")
        if any(manifest.formulas.get(name) == manifest.formulas[role] for role in roles)
    ]


@dataclass(frozen=True)
class _LadderProof:
    """Unless `is_exact`, the curve has a user's formulas that differ from the RFC's, and those are taken on trust."""

    curve: RfcCurve
    clamp: tuple[int, int] | None  # the number of low bits that are cleared, and the top bit, which is set
    is_exact: bool
    own_steps: Collection[str]  # the operations that run the curve's formula for a step

    @property
    def label(self) -> str:
        return "" if self.is_exact else "loop"

    def bits(self, secret: TracedValue) -> list[Datum]:
        """The secret's bits in the order of the steps, from the highest that may be set."""
        low, top = self.clamp or (0, secret.bound.bit_length())
        given = [bits_of(secret, position, 1) for position in reversed(range(low, top))]
        return [1, *given] if self.clamp else given

    def follows(self, trace: Trace) -> None:
        bits, calls = self.bits(trace.inputs[0]), trace.calls
        steps = [
            call
            for call in calls
            if len(call.inputs) == _STATE + 1 and len(call.outputs) in (_STATE - 1, _STATE)
        ]
        first = calls.index(steps[0]) if steps else 0
        if len(steps) != len(bits) or calls[first : first + len(bits)] != steps:
            raise NotProved(f"it does not take {len(bits)} steps in a row")
        form = self.check_start(trace, calls[:first], steps[0])
        for call in {id(call.specification): call for call in steps}.values():
            callee = call.specification
            if not callee.values or callee.prime != self.curve.field.prime:
                raise NotProved(f"{call.operation} has no meaning modulo p", call.line)
            if not self.is_exact and call.operation not in self.own_steps:
                raise NotProved(f"{call.operation} is not the curve's formula for a step", call.line)
            if self.is_exact and not self.curve.is_step(callee, form):
                raise NotProved(f"{call.operation} is not the step of RFC 7748", call.line)
        for index, call in enumerate(steps):
            if index and call.inputs[:_STATE] != _state_after(
                steps[index - 1].inputs, steps[index - 1].outputs
            ):
                raise NotProved("a step is not given the state that the last one left", call.line)
            if call.inputs[5] != exclusive_or(bits[index], bits[index - 1] if index else 0):
                raise NotProved(f"step {index + 1} is not given its bit, less the one before", call.line)
        for last in [bits[-1]] if isinstance(bits[-1], int) else (0, 1):
            self.check_end(trace, calls[first + len(bits) :], steps[-1], form, {bits[-1]: last})

    def check_start(self, trace: Trace, calls: Sequence[TracedCall], step: TracedCall) -> Form:
        field, given = self.curve.field, trace.inputs[1]
        ring = Polynomials(field.prime)
        meanings = Meanings(ring, {given: ring.variable("u")})
        for call in calls:
            meanings.follow(call)
        u, one = meanings.of(bits_of(given, 0, field.prime.bit_length())), ring.constant(1)
        state = [meanings.of(datum) for datum in step.inputs[:5]]
        for form in (as_quotient, as_sums):
            if state[0] == ring.linear([(field.montgomery_r, u)]) and _holds(
                ring, form, state, ([one, {}], [u, one])
            ):
                return form
        raise NotProved("the first step is not given u, the identity and (u, 1)", step.line)

    def check_end(
        self, trace: Trace, calls: Sequence[TracedCall], step: TracedCall, form: Form, last: dict[Datum, int]
    ) -> None:
        """Follows the calls after the steps, for one value of the `last` bit. Each cleared bit takes a doubling."""
        ring = Polynomials(self.curve.field.prime)
        u, *coordinates = map(ring.variable, range(5))
        points = coordinates[:2], coordinates[2:]
        state = [u, *form(ring, points[0]), *form(ring, points[1])]
        meanings = Meanings(ring, dict(zip(step.outputs, state[-len(step.outputs) :], strict=True)))
        ((bit, swap),) = last.items()
        meanings.known[bit] = ring.constant(swap)
        point, doublings = points[swap], self.clamp[0] if self.clamp else 0
        for call in calls:
            if doublings and self.doubles(ring, call, meanings, point):
                point, doublings = [ring.variable((name, doublings)) for name in "xz"], doublings - 1
                meanings.known.update(zip(call.outputs, point, strict=True))
            elif doublings and self.is_doubling(call):
                raise NotProved("it doubles another point than the one that the ladder ends on", call.line)
            else:
                meanings.follow(call)
        x = ring.product(point[0], ring.inverse(point[1]))
        wanted = [x, ring.nonzero([x])][: len(trace.outputs)]
        if doublings or [meanings.of(datum) for datum in trace.outputs] != wanted:
            raise NotProved("the output is not shown to be x/z of the point that the ladder ends on")

    def is_doubling(self, call: TracedCall) -> bool:
        return _maps_a_point(call, self.curve.field) and self.curve.is_doubling(call.specification)

    def doubles(self, ring: Polynomials, call: TracedCall, meanings: Meanings, point: Point) -> bool:
        return (
            _maps_a_point(call, self.curve.field)
            and ring.are_proportional([meanings.of(datum) for datum in call.inputs], point)
            and (self.is_doubling(call) if self.is_exact else call.operation == _OWN_DOUBLING)
        )


def _maps_a_point(call: TracedCall, field: StatedField) -> bool:
    callee = call.specification
    return (
        (len(call.inputs), len(call.outputs)) == (2, 2)
        and bool(callee.values)
        and callee.prime == field.prime
    )
