"""Specifies the routines that reduce any number of bytes modulo p, and that invert any number of elements."""

from collections.abc import Sequence
from dataclasses import replace

from ecgen.prove.core.algebra import Algebra, Parts
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedField
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.specification import Inverter, Repeat, Specification, on_elements
from ecgen.prove.core.trace import Promise
from ecgen.prove.core.walks import COUNT, Walk, counted_array
from ecgen.prove.core.words import WORD

_MOST_FIXED = 1024


def next_piece(field: StatedField) -> Specification:  # one step of `reduction`
    return on_elements(field, "r", "ab", lambda f, x: [f.sum((WORD**field.limbs, x[0]), (1, x[1]))])


def reduction(field: StatedField) -> Specification:
    """Horner's rule on pieces of as many bytes as an element's words hold. The highest, `tail`, may be shorter."""
    size, radix = 8 * field.limbs, field.montgomery_r
    given, count = counted_array(SpecifiedArgument("in", "input", 0, 256**size - 1, length=size)), COUNT
    walk = Walk([given])  # a loop over the array; see core/walks.py

    def repeats(residues: Residues, tail: list[Residue], repeat: Repeat) -> list[Residue]:
        def step(x: list[Residue]) -> list[Residue]:
            total, piece = x
            return [residues.linear([(256**size, total), (radix, piece)])]

        return repeat(count, [residues.linear((radix, part) for part in tail)], step, walk)

    arguments = [field.argument("r", "output"), given, count]
    return Specification(arguments, field.prime, repeats=repeats, counts=[count], walks=[walk], piece=size)


def or_one(field: StatedField) -> Specification:  # r = a, or 1 if a is 0
    return on_elements(field, "r", "a", lambda f, x: [_unless_zero(f, x[0], x[0], 1)])


def or_one_zero(field: StatedField) -> Specification:  # (r, s) = (a, b), or (1, 0) if a is 0
    return on_elements(
        field, "rs", "ab", lambda f, x: [_unless_zero(f, x[0], x[0], 1), _unless_zero(f, x[0], x[1], 0)]
    )


def _unless_zero(f: Algebra, tested: Parts, value: Parts, otherwise: int) -> Parts:
    return f.select(tested, [f.residues.constant(otherwise), {}][: f.field.degree], value)


def inverses(field: StatedField) -> Specification:
    """Montgomery's trick. `saved` may be r and r may be a, but `saved` must lie apart from a, which is read twice.

    Let f[k] be a[k], or 1 if that is 0, and let P[k] be the product of f[k] and all later ones. The first loop sets
    saved[k] = P[k + 1], or 0 if a[k] is, and ends with P[0], which is not 0. The second starts its round k with 1/P[k].
    Times saved[k] that is 1/a[k] or 0, and times f[k] it is 1/P[k + 1].
    """
    degree, count = field.degree, COUNT
    r, saved = (counted_array(field.argument(name, "output")) for name in ("r", "saved"))
    a = counted_array(field.argument("a", "input"))
    multiplying, dividing = Walk([a], saved), Walk([a, saved], r, ascends=True)

    def repeats(residues: Residues, _: list[Residue], repeat: Repeat) -> list[Residue]:
        f = Algebra(residues, field)

        def step(stored: list[Residue]) -> list[Residue]:
            """Only the second walk reads an item of `saved`."""
            running, item, *later = f.elements(stored)
            written = (
                f.product(later[0], running, is_square=False) if later else _unless_zero(f, item, running, 0)
            )
            return f.stored([f.product(running, _unless_zero(f, item, item, 1), is_square=False), written])

        product = repeat(count, f.stored([f.constant(["1", "0"])]), step, multiplying)
        repeat(count, f.inverted(product), step, dividing)
        return []

    def for_call(passed: Sequence[object]) -> Promise:
        """The promise to a caller. It must invert in place: `saved` is then a second output, so lies apart from a."""
        target, source, length, _ = passed
        if target != source or not isinstance(length, int) or not 0 < length <= _MOST_FIXED:
            raise NotProved("it may invert only a fixed number of elements here, and only in place")

        def values(residues: Residues, x: list[Residue]) -> list[Residue]:
            found = Algebra(residues, field).inverted(x[:-1])
            return found + [residues.variable(object()) for _ in found]

        fixed = (replace(x, parts=length * degree) if x.size else x for x in arguments)
        return Promise(list(fixed), field.prime, values)

    arguments, walks = [r, a, count, saved], [multiplying, dividing]
    return Inverter(
        arguments, field.prime, repeats=repeats, counts=[count], walks=walks, for_call=for_call, field=field
    )
