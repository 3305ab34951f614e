"""Which traits of the crates ff and group a library can have, and the constants that they ask for."""

import itertools
from collections.abc import Mapping, Set
from dataclasses import dataclass, field

from ecgen.field.element import Field
from ecgen.field.plan import FieldType
from ecgen.field.primitive_roots import factors_below, least_primitive_root
from ecgen.field.shape import trailing_zeros
from ecgen.library.core.model import Library

_FIELD = ("add", "sub", "mul", "neg", "sqr", "inv", "sqrt", "equal", "from_bytes", "to_bytes", "set_u64")
_GROUP = ("add", "neg", "double", "generator", "identity", "is_identity", "equal")
_ENCODING = ("point_compress", "point_decompress")
_AFFINE = ("mul", "sqr", "neg", "inv", "batch_inv", "equal", "to_bytes")  # of the coordinates' field
_UNIFORM_BITS = 512 - 128  # 64 bytes, reduced by a modulus of at most this size, are within 2^-128 of uniform


@dataclass(frozen=True)
class PrimeField:
    constants: Mapping[str, int]  # the trait's elements, by their names there
    twos: int  # how many times 2 divides p - 1
    is_verified: bool  # whether p - 1 was fully factored, which shows the generator to be one
    is_uniform_from_64_bytes: bool


@dataclass
class Traits:
    """The traits that the crate implements. A field goes by its name in C, such as `scalar`."""

    non_squares: dict[str, tuple[int, ...]] = field(default_factory=dict)  # of each that has `Field`
    prime_fields: dict[str, PrimeField] = field(default_factory=dict)
    has_group: bool = False
    has_encoding: bool = False
    coordinates: str = ""  # the field of the affine type, if there is one
    has_wnaf: bool = False
    trimmed: list[str] = field(default_factory=list)  # what --only has left out
    warnings: list[str] = field(default_factory=list)


def field_functions(kind: str) -> set[str]:
    return {f"{kind}_{name}" for name in _FIELD}


def plan_traits(library: Library, kinds: Set[str], functions: Set[str]) -> Traits:
    traits = Traits()

    def lacks(what: str, needed: Set[str]) -> bool:
        if missing := sorted(needed - functions):
            traits.trimmed.append(f"{what} is left out: it needs --only {','.join(missing)}")
        return bool(missing)

    for kind, field_type in library.fields.items():
        if kind not in kinds or lacks(f"Field for {kind.title()}", field_functions(kind)):
            continue
        traits.non_squares[kind], prime = _non_square(field_type), field_type.plan.prime
        if field_type.degree == 2:
            continue
        if root := library.primitive_roots.get(kind) or least_primitive_root(prime):
            is_uniform = prime.bit_length() <= _UNIFORM_BITS
            is_uniform = is_uniform and not lacks(
                f"FromUniformBytes for {kind.title()}", {f"{kind}_reduce_bytes"}
            )
            traits.prime_fields[kind] = prime_field = _prime_field(prime, root, is_uniform)
            # The square-root helpers of the crate ff take ROOT_OF_UNITY as their non-square.
            traits.non_squares[kind] = (prime_field.constants["ROOT_OF_UNITY"],)
        else:
            traits.warnings.append(_no_root(library, kind, "point" in kinds))
    if "point" in kinds:
        product = "point_mul" if "point_mul" in functions else "point_mul_scalar"
        needed = {product, *(f"point_{name}" for name in _GROUP), *field_functions("scalar")}
        traits.has_group = not lacks("Group", needed) and "scalar" in traits.prime_fields
        traits.has_encoding = not lacks("GroupEncoding", set(_ENCODING))
        kind = "fe2" if "fe2" in library.fields else "fe"
        if (
            traits.has_group
            and traits.has_encoding
            and not lacks("Curve", {f"{kind}_{name}" for name in _AFFINE})
        ):
            traits.coordinates = kind
        # The crate group drops the last carry of its recoding, which is harmless only if a scalar's top bit is 0.
        traits.has_wnaf = traits.has_group and library.fields["scalar"].plan.bits % 8 != 0
    return traits


def _no_root(library: Library, kind: str, has_points: bool) -> str:
    lost = f"PrimeField for {kind.title()}"
    if kind == "scalar" and has_points:
        lost += ", and so Group and PrimeGroup"
    return (
        f"the Rust crate leaves out {lost}: {'the order' if kind == 'scalar' else 'p'} - 1 does not factor quickly, "
        f"so no primitive root is known; give one with --primitive-root {f'{kind}=' if library.curve else ''}G"
    )


def _non_square(field_type: FieldType) -> tuple[int, ...]:
    """The parts of the first of 0, 1, 2, ... that is no square. In F_{p^2}, it is the first of i, 1 + i, 2 + i, ..."""
    candidates = (Field.of(field_type)(real, field_type.degree - 1) for real in itertools.count())
    return next(element.parts for element in candidates if not element.is_square())


def _prime_field(p: int, generator: int, is_uniform: bool) -> PrimeField:
    twos = trailing_zeros(p - 1)
    root = pow(generator, p >> twos, p)
    constants = {
        "TWO_INV": (p + 1) // 2,
        "MULTIPLICATIVE_GENERATOR": generator,
        "ROOT_OF_UNITY": root,
        "ROOT_OF_UNITY_INV": pow(root, -1, p),
        "DELTA": pow(generator, 1 << twos, p),
    }
    return PrimeField(constants, twos, factors_below(p).complete, is_uniform)
