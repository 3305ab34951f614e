"""Specifies a field's routines, and the small kernels that only they call."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ecgen.prove.core.algebra import Algebra, Parts
from ecgen.prove.core.kernel import KernelProof
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedField, StatedLibrary
from ecgen.prove.core.meaning import check_values
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.polynomials import Polynomials
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.specification import Specification, inversion, on_elements
from ecgen.prove.core.walks import COUNT
from ecgen.prove.core.words import WORD
from ecgen.prove.routines.arrays import inverses, next_piece, or_one, or_one_zero, reduction
from ecgen.prove.routines.powers import fixed_powers, next_byte, secret_power, small_powers
from ecgen.prove.routines.slices import inverses_by_slices

RESULT = SpecifiedArgument("the result", "output", 0, 1)


def of_field_routine(manifest: StatedLibrary, _path: str, operation: str) -> Specification | None:
    name, _, rest = operation.partition("_")
    if name not in manifest.fields:
        return None
    field = manifest.fields[name]
    p = field.prime
    match rest:
        case "from_bytes":
            return _from_bytes(field)
        case "to_bytes":
            return _to_bytes(field)
        case "sqr_n":
            return _repeated_square(field)
        case "inv" if field.degree == 2:
            inverse = inversion(field)
            return replace(inverse, follows=lambda trace: check_values(trace, inverse, Polynomials(p)))
        case "from_be_bytes":
            return _in_big_endian(_from_bytes(field))
        case "to_be_bytes":
            return _in_big_endian(_to_bytes(field))
        case "from_wide_bytes" if field.degree == 1:
            return _from_wide_bytes(field)
        case "reduce_bytes" if field.degree == 1:
            return reduction(field)
        case "shared_invert_all":
            return inverses(field)
        case "batch_inv" | "shared_batch_inv" | "shared_inv_pieces":
            return inverses_by_slices(field)
        case "shared_next_piece" if field.degree == 1:
            return next_piece(field)
        case "shared_or_one":
            return or_one(field)
        case "shared_or_one_zero":
            return or_one_zero(field)
        case "set_u64":
            return _from_word(field)
        case "is_zero":
            return _test(field, "a", lambda f, x: f.is_zero(x[0]))
        case "equal":
            return _test(field, "ab", lambda f, x: f.is_zero(f.sum((1, x[0]), (-1, x[1]))))
        case "is_odd":
            return _test(field, "a", lambda f, x: f.is_odd(x[0]))
        case "is_square" if field.degree == 2:
            return _test(field, "a", lambda f, x: f.is_square(x[0]))
        case "sqrt":
            return _square_root(field)
        case "shared_root_of_ratio":
            return on_elements(field, "r", "uv", lambda f, x: [_root_of_ratio(f, *x)])
        case "shared_pow_table":
            return small_powers(name, field)
        case "shared_pow_byte":
            return next_byte(name, field)
        case "pow":
            return secret_power(name, field)
        case "shared_root_power":  # a^((q - 1)/2), where p - 1 = 2^s q for an odd q
            return fixed_powers(name, field, [(p - 1) // ((p - 1) & (1 - p)) // 2])
        case "shared_is_below":
            return _is_below(field)
        case "shared_is_nonzero":
            arguments = [SpecifiedArgument("r", "output", 1, 1), field.argument("a", "input")]
            return Specification(arguments, p, lambda residues, x: [residues.nonzero(x)])
    if rest.startswith("shared_power_"):
        return fixed_powers(name, field, [int(manifest.json["routines"][operation]["exponent"], 0)])
    return None


def byte_string(name: str, field: StatedField, parts: int = 1) -> SpecifiedArgument:
    """An input of as many bytes as p has, for each part."""
    length = field.part_bytes
    return SpecifiedArgument(name, "input", 0, 256**length - 1, parts, length=length, is_integer=True)


def encoding(name: str, field: StatedField) -> SpecifiedArgument:
    """An output that is below p, and so is settled by its residue."""
    return replace(
        byte_string(name, field, field.degree), role="output", bound=field.prime - 1, is_integer=False
    )


def _repeated_square(field: StatedField) -> Specification:
    square = on_elements(field, "r", "a", lambda f, x: [f.product(x[0], x[0], is_square=True)])
    return Specification(
        [*square.arguments, COUNT],
        field.prime,
        repeats=lambda residues, a, repeat: repeat(COUNT, a, partial(square.apply, residues)),
        counts=[COUNT],
    )


def _from_bytes(field: StatedField) -> Specification:
    def values(residues: Residues, given: list[Residue]) -> list[Residue]:
        below = residues.boolean([[residues.function("given is below p", part) for part in given]])
        return [*(residues.linear([(field.montgomery_r, part)]) for part in given), below]

    arguments = [field.argument("r", "output"), byte_string("in", field, field.degree), RESULT]
    return Specification(arguments, field.prime, values)


def _to_bytes(field: StatedField) -> Specification:
    def values(residues: Residues, stored: list[Residue]) -> list[Residue]:
        return Algebra(residues, field).elements(stored)[0]

    return Specification([encoding("out", field), field.argument("a", "input")], field.prime, values)


def _in_big_endian(specification: Specification) -> Specification:
    arguments = [replace(argument, is_big_endian=argument.length > 0) for argument in specification.arguments]
    return replace(specification, arguments=arguments)


def _from_wide_bytes(field: StatedField) -> Specification:
    halves = byte_string("in", field, 2)
    weights = field.montgomery_r, field.montgomery_r * 256**halves.length
    return Specification(
        [field.argument("r", "output"), halves],
        field.prime,
        lambda residues, given: [residues.linear(zip(weights, given, strict=True))],
    )


def _from_word(field: StatedField) -> Specification:
    return Specification(
        [field.argument("r", "output"), SpecifiedArgument("x", "input", 0, WORD - 1)],
        field.prime,
        lambda residues, given: [residues.linear([(field.montgomery_r, given[0])]), {}][: field.degree],
    )


def _test(field: StatedField, inputs: str, holds: Callable[[Algebra, list[Parts]], Residue]) -> Specification:
    def values(residues: Residues, stored: list[Residue]) -> list[Residue]:
        f = Algebra(residues, field)
        return [holds(f, f.elements(stored))]

    return Specification([*(field.argument(name, "input") for name in inputs), RESULT], field.prime, values)


def _root_of_ratio(f: Algebra, u: Parts, v: Parts) -> Parts:
    """If v is not 0 and u/v is a square, this is a root of it.

    In F_p, let p - 1 = 2^s q and x = u (uv)^((q - 1)/2). Then x^2 v = u (uv)^q, where (uv)^q is 1 for s = 1, and is 1
    or -1 for s = 2. There 2 is no square, so 2^((p - 1)/4) is a root of -1.
    """
    p, residues = f.field.prime, f.residues
    if f.field.degree == 2 or p % 8 == 1:
        return f.square_root(f.product(f.inverse(v), u, is_square=False))[0]
    times = residues.product
    x = times(u[0], residues.power(times(u[0], v[0]), (p - 1) // ((p - 1) & (1 - p)) // 2))
    if p % 4 == 3:
        return [x]
    fails = residues.nonzero(f.sum((1, [times(times(x, x), v[0])]), (-1, u)))
    return [residues.choose(fails, x, residues.linear([(pow(2, (p - 1) // 4, p), x)]))]


def _is_below(field: StatedField) -> Specification:
    def check(proof: KernelProof) -> None:
        proof.check_claims()
        (given,), ((result,),) = proof.given, proof.stored()
        if not proof.is_borrow(result, given, field.prime):
            raise NotProved("the result is not shown to be the borrow of a - p")

    arguments = [
        SpecifiedArgument("r", "output", 1, 1),
        SpecifiedArgument("a", "input", field.limbs, WORD**field.limbs - 1, is_integer=True),
    ]
    return Specification(
        arguments, field.prime, lambda residues, x: [residues.function("given is below p", x[0])], check=check
    )


def _square_root(field: StatedField) -> Specification:

    def values(residues: Residues, stored: list[Residue]) -> list[Residue]:
        f = Algebra(residues, field)
        root, found = f.square_root(*f.elements(stored))
        return [*f.stored([root]), found]

    return Specification(
        [field.argument("r", "output"), field.argument("a", "input"), RESULT], field.prime, values
    )
