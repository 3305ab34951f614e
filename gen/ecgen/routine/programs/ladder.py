"""The Montgomery ladder, from bytes to bytes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ecgen.field.plan import FieldType
from ecgen.field.shape import to_words
from ecgen.routine.ir import (
    Array,
    Bit,
    Call,
    Copy,
    Counter,
    Expression,
    Index,
    Load,
    Loop,
    Note,
    Routine,
    Set,
    Statement,
    Variable,
    Xor,
    fill,
)
from ecgen.routine.programs.curve import role
from ecgen.routine.programs.elements import Elements, byte_array

STATE_ELEMENTS = 5  # u and two points


@dataclass(frozen=True)
class Climb:
    """The calls that run the ladder's steps. If those work in lanes, `enter` and `leave` convert the state."""

    step: Callable[[Expression], Statement]  # makes a step's call from the bit that exchanges the points
    enter: tuple[Statement, ...] = ()
    leave: tuple[Statement, ...] = ()


@dataclass(frozen=True)
class Ladder:
    """A step leaves the doubled point first and the sum second, so after a set bit their order is reversed."""

    field: FieldType
    climb: Callable[[Array], Climb]  # takes the array that holds u and the two points
    holds_sums: bool  # whether each point is kept as (x + z, x - z)
    is_unreduced: bool  # whether a step's results may be larger than the field's functions accept

    def routine(self, clamp: tuple[int, int] | None) -> Routine:
        """`clamp` is the number of low bits that count as 0, and the top bit, which counts as 1."""
        f, bits = Elements(self.field), self.field.plan.bits
        out, (k, given) = f.encoding("out", "output"), (f.encoding(letter, "input") for letter in "ku")
        u, x, z, x2, z2 = f.record("state", STATE_ELEMENTS)
        climb, (low, top) = self.climb(u.array), clamp or (0, 8 * f.bytes)
        last, flag, words = Variable("last"), Array("flag", 1), Array("words", f.words)
        body: list[Statement] = [Note("u, the identity and (u, 1)"), Copy(words[0], given[0], bits)]
        body += [Set(words[word], 0) for word in range(-(-bits // 64), f.words)]
        body += [f.call("import", u, words[0]), *f.constant(x, 1)]
        if self.holds_sums:
            body += [f.copy([z], [x]), f.call("sumdiff", x2, z2, u, x)]
        else:
            body += [*f.constant(z, 0), f.copy([x2], [u]), f.copy([z2], [x])]
        body += [
            Note(f"a step for each bit, from bit {top if clamp else top - 1} down to bit {low}"),
            *climb.enter,
            Set(last, int(bool(clamp))),
            *([climb.step(1)] if clamp else []),
            *_steps(climb, k, low, top, last),
            *climb.leave,
            Note("the first point"),
            f.call("cmov", x, x2, last),
            f.call("cmov", z, z2, last),
        ]
        if self.is_unreduced:
            body += [f.call("import", place, place) for place in (x, z)]
        if self.holds_sums:
            body.append(f.call("sumdiff", x, z, x, z))
        if low:
            body += [Note("the cleared bits"), Loop(Counter("i"), 0, low, (role("double", [x, z], [x, z]),))]
        body.append(Note("out = x/z, which is 0 for the identity"))
        body += [f.call("inv", z, z), f.call("mul", x, x, z), f.call("to_bytes", out[0], x)]
        if not clamp:
            return Routine("out = the u of [k]P, where P has this u", (out, k, given), tuple(body))
        summary = "out = the u of [k, clamped]P, where P has this u; returns whether out is not 0"
        return Routine(
            summary, (out, k, given), (*body, f.call("shared_is_nonzero", flag[0], x)), Load(flag[0])
        )


def public_key_by_ladder(base_u: bytes) -> Routine:
    out, secret = byte_array("out", len(base_u), "output"), byte_array("secret", len(base_u), "input")
    words = to_words(int.from_bytes(base_u, "little"), -(-len(base_u) // 8))
    base, u = Array("base", len(words)), Array("u", len(base_u), unit=1)
    body = *fill(base[0], words), Copy(u[0], base[0], 8 * len(base_u)), Call("dh", (out[0], secret[0], u[0]))
    return Routine("out = the u of [secret, clamped]G", (out, secret), body)


def _steps(climb: Climb, k: Array, low: int, top: int, last: Variable) -> Iterator[Loop]:
    """For the bits below `top`, down to `low`. `last` holds the bit before.

    Finding a bit by a counter would take a hundredth of a short step's time, so whole bytes go eight steps to a round.
    """
    i, bit, byte = Counter("i"), Variable("bit"), byte_array("byte", 1)
    step = climb.step(Xor(bit, last))

    def singly(start: int, stop: int) -> list[Loop]:
        body = Set(bit, Bit(k, i.index())), step, Set(last, bit)
        return [Loop(i, stop - 1, stop - start, body, step=-1)] if start < stop else []

    first, end = -(-low // 8), top // 8
    if first >= end:
        yield from singly(low, top)
        return
    eight: list[Statement] = [Copy(byte[0], k[i.index()], 8)]
    for position in reversed(range(8)):
        eight += Set(bit if position % 2 else last, Bit(byte, Index(position))), step
    yield from singly(8 * end, top)
    yield Loop(i, end - 1, end - first, tuple(eight), step=-1)
    yield from singly(low, 8 * first)
