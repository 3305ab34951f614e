"""What each routine of a curve must do. These are the statements that are proved, so they are the ones to review.

A `CallContract` has the outputs, the inputs, and a function from the inputs to the outputs. That function
runs on unknowns. Where it asks `facts` a question that is still open, the proof is run for both answers.
Bytes are strings of bits, the lowest first. A big-endian argument is read as one number, whose top byte comes first.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ecgen.prove.core.manifest import Json, StatedField
from ecgen.prove.group.bits import CLEAR, SET, BitString, bits_of_number, padded, trimmed, with_bytes_reversed
from ecgen.prove.group.curve import Group
from ecgen.prove.group.elements import even_root, root_of_ratio
from ecgen.prove.group.forms import AFFINE, CACHED, CACHED_AFFINE, EXTENDED, JACOBIAN, PROJECTIVE
from ecgen.prove.group.interpreter import CallContract
from ecgen.prove.group.kinds import (
    ArgumentKind,
    ElementsKind,
    Flag,
    GeneratorTable,
    IntegerKind,
    Multiplier,
    PointKind,
    byte_string,
    word_string,
)
from ecgen.prove.group.multiples import Multiple, SecretScalar
from ecgen.prove.group.plan import comb_multipliers
from ecgen.prove.group.points import IDENTITY, PointFacts
from ecgen.prove.group.ring import Polynomial

_Decoded = tuple[Multiple, bool]  # a point, and whether the input was valid
_REFUSED: _Decoded = IDENTITY, False
_RESULT = {"result": Flag()}


def below_order(facts: PointFacts, k: BitString) -> tuple[int | SecretScalar, bool]:
    """k and True if k is below the group's order, or else 0 and False."""
    return (
        (SecretScalar(trimmed(k)), True) if facts.case.holds(("below the order", trimmed(k))) else (0, False)
    )


def value_of(scalar: BitString) -> SecretScalar:
    """The number below the order that a stored element of the scalars' field stands for."""
    return SecretScalar(("element", trimmed(scalar)))


def clamped(low_bits: BitString) -> SecretScalar:
    """RFC 7748's clamped secret, from the bits below the one that it sets."""
    return SecretScalar(("clamped", trimmed(low_bits)))


def _on_curve(facts: PointFacts, xy: Sequence[Polynomial], is_valid: bool) -> _Decoded:
    point = facts.point_at(*xy) if is_valid else None
    return _REFUSED if point is None else (point, True)


def _in_group(facts: PointFacts, point: Multiple, is_valid: bool = True) -> _Decoded:
    return (point, True) if is_valid and facts.is_identity(point * facts.group.order) else _REFUSED


def _accept(facts: PointFacts, xy: Sequence[Polynomial], is_valid: bool) -> _Decoded:
    return _in_group(facts, *_on_curve(facts, xy, is_valid))


def _read_pair(facts: PointFacts, x_bits: BitString, y_bits: BitString) -> tuple[list[Polynomial], bool]:
    (x, x_is_canonical), (y, y_is_canonical) = facts.decoded(x_bits), facts.decoded(y_bits)
    return [x, y], x_is_canonical and y_is_canonical


def _read_xy(facts: PointFacts, xy: BitString) -> tuple[list[Polynomial], bool]:
    return _read_pair(facts, xy[: len(xy) // 2], xy[len(xy) // 2 :])


def _to_affine(facts: PointFacts, point: Multiple) -> tuple[list[Polynomial], bool]:
    if not facts.group.is_edwards and facts.is_identity(point):
        return [facts.zero, facts.zero], False
    return list(facts.xy(point)), True


def _to_bytes(facts: PointFacts, point: Multiple) -> tuple[BitString, bool]:
    (x, y), is_affine = _to_affine(facts, point)
    return facts.encoded(x) + facts.encoded(y), is_affine


def _ecdh(facts: PointFacts, k: BitString, xy: BitString) -> tuple[BitString, bool]:
    scalar, is_below = below_order(facts, k)
    point, is_valid = _on_curve(facts, *_read_xy(facts, xy))
    shared = point * facts.group.cofactor * scalar
    return (
        _to_bytes(facts, shared) if is_below and is_valid and not facts.is_identity(shared) else ((), False)
    )


def _times_bytes(facts: PointFacts, k: BitString, point: Multiple) -> _Decoded:
    scalar, is_below = below_order(facts, k)
    return point * scalar, is_below


# The encodings of a Weierstrass curve, from SEC 1.


def _with_prefix(facts: PointFacts, prefix: int, elements: Sequence[Polynomial]) -> tuple[BitString, bool]:
    strings = (with_bytes_reversed(facts.encoded(element)) for element in elements)
    return padded(bits_of_number(prefix), 8) + tuple(bit for string in strings for bit in string), True


def _compress_weierstrass(facts: PointFacts, point: Multiple) -> tuple[BitString, bool]:
    (x, y), is_affine = _to_affine(facts, point)
    return _with_prefix(facts, 2 + facts.is_odd(y), [x]) if is_affine else ((), False)


def _to_sec1(facts: PointFacts, point: Multiple) -> tuple[BitString, bool]:
    xy, is_affine = _to_affine(facts, point)
    return _with_prefix(facts, 4, xy) if is_affine else ((), False)


def _decompress_weierstrass(facts: PointFacts, number: BitString) -> _Decoded:
    """If x^3 + ax + b has no root, no y puts the point on the curve. A y of 0 has no odd twin, but has order 2."""
    (x, is_canonical), prefix = facts.decoded(number[:-8]), number[-8:]
    root = even_root(facts, (x * x + facts.a) * x + facts.b)
    has_prefix = facts.is_set(prefix[1]) and not facts.is_nonzero(prefix[2:])
    return _accept(facts, [x, -root if facts.is_set(prefix[0]) else root], is_canonical and has_prefix)


def _from_long_sec1(facts: PointFacts, number: BitString) -> _Decoded:
    size, prefix = (len(number) - 8) // 2, number[-8:]
    xy, is_canonical = _read_pair(facts, number[size:-8], number[:size])
    has_prefix = (
        facts.is_set(prefix[2]) and not facts.is_nonzero(prefix[:2]) and not facts.is_nonzero(prefix[3:])
    )
    return _accept(facts, xy, is_canonical and has_prefix)


def refusing_decoder(decoder: CallContract) -> CallContract:
    """What `point_from_sec1` does for a length that neither of the two forms above has."""
    return CallContract(decoder.outputs, {}, lambda _: _REFUSED)


# The encodings of an Edwards curve, as in RFC 8032, and its map to a Montgomery form.


def _find_x(facts: PointFacts, y: Sequence[Polynomial], x_is_odd: bool) -> tuple[list[Polynomial], bool]:
    """If no x fits this y, the one that it gives is off the curve. An x of 0 cannot be made odd."""
    root = root_of_ratio(facts, y[0] * y[0] - 1, facts.b * y[0] * y[0] - facts.a)
    x = root if facts.is_odd(root) == x_is_odd else -root
    return [x, y[0]], facts.is_odd(x) == x_is_odd


def _decompress_edwards(facts: PointFacts, bits: BitString) -> _Decoded:
    """Decodes any point of the curve. The top bit is the parity of x, and the rest is y."""
    size = min(8 * facts.field.part_bytes * facts.field.degree, len(bits) - 1)
    y, is_canonical = facts.decoded(bits[:size])
    xy, has_parity = _find_x(facts, [y], facts.is_set(bits[-1]))
    return _on_curve(facts, xy, is_canonical and has_parity and not facts.is_nonzero(bits[size:-1]))


def _montgomery_u(facts: PointFacts, point: Multiple, is_flipped: bool) -> BitString:
    """(1 + y)/(1 - y), or its negative if the form is flipped; 0 for the identity."""
    y = facts.xy(point)[1]
    return facts.encoded((y + 1) * facts.inverse(y - 1) * (1 if is_flipped else -1))


@dataclass(frozen=True)
class CurveContracts:
    group: Group
    stated: Json  # the manifest's curve
    scalars: StatedField | None  # if the library has that type

    @cached_property
    def by_name(self) -> dict[str, CallContract]:
        if self.stated["model"] == "montgomery":
            return self._of_public_keys()
        of_model = self._of_edwards() if self.group.is_edwards else self._of_weierstrass()
        return self._of_arithmetic() | self._of_products() | self._of_encodings() | of_model

    def point(self, order: int) -> PointKind:  # any point whose order divides this one
        return PointKind(self.group.field, PROJECTIVE if self.group.is_edwards else JACOBIAN, order)

    @property
    def in_group(self) -> PointKind:
        return self.point(self.group.order)

    @property
    def on_curve(self) -> PointKind:
        return self.point(self.group.point_count)

    @property
    def coordinate_bytes(self) -> int:
        return self.group.field.part_bytes * self.group.field.degree

    @property
    def comb_table(self) -> dict[str, ArgumentKind]:
        entry = PointKind(
            self.group.field, CACHED_AFFINE if self.group.is_edwards else AFFINE, self.group.order
        )
        return {"table": GeneratorTable(entry, comb_multipliers(self.stated["comb"]))}

    def _decoder(self, result: PointKind, inputs: Mapping[str, ArgumentKind], function: Any) -> CallContract:
        return CallContract({"r": result} | _RESULT, inputs, function)

    def _encoder(self, length: int, function: Any) -> CallContract:
        return CallContract({"out": byte_string(1, length)} | _RESULT, {"p": self.on_curve}, function)

    def _of_arithmetic(self) -> dict[str, CallContract]:
        group, any_point = self.group, self.on_curve
        added = self.point(group.odd_count) if group.is_edwards and not group.is_complete else any_point
        r, p, pq = {"r": added}, {"p": added}, {"p": added, "q": added}
        return {
            "point_identity": CallContract({"r": self.in_group}, {}, lambda _: [IDENTITY]),
            "point_generator": CallContract({"r": self.in_group}, {}, lambda facts: [facts.generator]),
            "point_add": CallContract(r, pq, lambda _, p, q: [p + q]),
            "point_sub": CallContract(r, pq, lambda _, p, q: [p - q]),
            "point_double": CallContract(r, p, lambda _, p: [p * 2]),
            "point_neg": CallContract({"r": any_point}, {"p": any_point}, lambda _, p: [p * -1]),
            "point_equal": CallContract(
                _RESULT, {"p": any_point, "q": any_point}, lambda facts, p, q: [facts.are_equal(p, q)]
            ),
            "point_is_identity": CallContract(
                _RESULT, {"p": any_point}, lambda facts, p: [facts.is_identity(p)]
            ),
            "fe_shared_clear_cofactor": CallContract(
                {"r": self.in_group}, {"p": any_point}, lambda _, p: [p * group.cofactor]
            ),
            "fe_shared_keep_in_group": self._decoder(self.in_group, {"p": any_point}, _in_group),
        }

    def _of_products(self) -> dict[str, CallContract]:  # the scalar multiplications
        r, p, table = {"r": self.in_group}, {"p": self.in_group}, self.comb_table
        k = {"k": Multiplier(self.group.order)}
        k_bytes = {"k": byte_string(-(-self.group.order.bit_length() // 8))}
        xy = byte_string(2 * self.coordinate_bytes)
        contracts = {
            "fe_shared_multiply": CallContract(r, k | p, lambda _, k, p: [p * k]),
            "fe_shared_multiply_base": CallContract(r, k | table, lambda facts, k, _: [facts.generator * k]),
            "point_mul": CallContract(r | _RESULT, k_bytes | p, _times_bytes),
            "point_mul_base": CallContract(
                r | _RESULT, k_bytes | table, lambda facts, k, _: _times_bytes(facts, k, facts.generator)
            ),
            "ecdh": CallContract(
                {"out_xy": byte_string(1, xy.shape.size)} | _RESULT, k_bytes | {"xy": xy}, _ecdh
            ),
        }
        if self.scalars and self.scalars.prime == self.group.order:
            element = {"k": IntegerKind(self.scalars.argument("k", "input"))}
            contracts |= {
                "point_mul_scalar": CallContract(r, element | p, lambda _, k, p: [p * value_of(k)]),
                "point_mul_base_scalar": CallContract(
                    r, element | table, lambda facts, k, _: [facts.generator * value_of(k)]
                ),
            }
        return contracts

    def _of_encodings(self) -> dict[str, CallContract]:
        xy, size = ElementsKind(self.group.field, 2), 2 * self.coordinate_bytes
        return {
            "fe_shared_to_affine": CallContract({"xy": xy} | _RESULT, {"p": self.on_curve}, _to_affine),
            "fe_shared_keep_on_curve": self._decoder(
                self.on_curve, {"xy": xy, "is_valid": Flag()}, _on_curve
            ),
            "point_to_bytes": self._encoder(size, _to_bytes),
            "point_from_bytes": self._decoder(
                self.in_group,
                {"xy": byte_string(size)},
                lambda facts, bits: _accept(facts, *_read_xy(facts, bits)),
            ),
        }

    def _of_weierstrass(self) -> dict[str, CallContract]:
        one, xy = ElementsKind(self.group.field), ElementsKind(self.group.field, 2)
        short, long = 1 + self.coordinate_bytes, 1 + 2 * self.coordinate_bytes
        return {
            "fe_shared_rescale": CallContract(
                {"r": xy}, {"xy": xy, "s": one}, lambda _, xy, s: [[xy[0] * s[0] ** 2, xy[1] * s[0] ** 3]]
            ),
            "point_compress": self._encoder(short, _compress_weierstrass),
            "point_to_sec1": self._encoder(long, _to_sec1),
            "point_decompress": self._decoder(
                self.in_group, {"in": byte_string(short, is_big_endian=True)}, _decompress_weierstrass
            ),
            "fe_shared_from_long_sec1": self._decoder(
                self.in_group, {"in": byte_string(long, is_big_endian=True)}, _from_long_sec1
            ),
        }

    def _of_edwards(self) -> dict[str, CallContract]:
        group, field, any_point = self.group, self.group.field, self.on_curve
        size = self.coordinate_bytes + (field.prime.bit_length() % 8 == 0)
        is_flipped = self.stated.get("flipped", False)
        extended, cached = (PointKind(field, form, group.order) for form in (EXTENDED, CACHED))
        r, p, encoding = {"r": any_point}, {"p": any_point}, {"in": byte_string(size)}

        def compress(facts: PointFacts, point: Multiple) -> tuple[BitString, bool]:
            x, y = facts.xy(point)
            return (*padded(trimmed(facts.encoded(y)), 8 * size - 1), SET if facts.is_odd(x) else CLEAR), True

        def from_u(facts: PointFacts, bits: BitString, x_is_odd: bool) -> _Decoded:
            """A denominator of 0 gives y = 0, and a point with that y has order 4."""
            u, is_canonical = facts.decoded(bits)
            step = -1 if is_flipped else 1
            xy, has_parity = _find_x(facts, [(u - step) * facts.inverse(u + step)], x_is_odd)
            return _accept(facts, xy, is_canonical and has_parity)

        contracts = {
            "fe_shared_extend": CallContract({"r": extended}, {"p": self.in_group}, lambda _, p: [p]),
            "fe_shared_cache": CallContract({"r": cached}, {"p": extended}, lambda _, p: [p]),
            "fe_shared_find_x": CallContract(
                {"xy": ElementsKind(field, 2)} | _RESULT,
                {"y": ElementsKind(field), "x_is_odd": Flag()},
                _find_x,
            ),
            "fe_shared_decompress": self._decoder(any_point, encoding, _decompress_edwards),
            "point_compress": self._encoder(size, compress),
            "point_decompress": self._decoder(
                self.in_group,
                encoding,
                lambda facts, bits: _in_group(facts, *_decompress_edwards(facts, bits)),
            ),
            "point_to_montgomery_u": self._encoder(
                self.coordinate_bytes,
                lambda facts, p: (_montgomery_u(facts, p, is_flipped), not facts.is_identity(p)),
            ),
            "point_from_montgomery_u": self._decoder(
                self.in_group, {"u": byte_string(self.coordinate_bytes), "x_is_odd": Flag(2**64 - 1)}, from_u
            ),
        }
        arithmetic = self._of_arithmetic()
        of_whole_curve = {
            "decompress": contracts["fe_shared_decompress"],
            "compress": CallContract(
                {"out": byte_string(1, size)}, p, lambda facts, p: compress(facts, p)[:1]
            ),
            "add": arithmetic["point_add"],
            "neg": arithmetic["point_neg"],
            "equal": arithmetic["point_equal"],
            "clear_cofactor": arithmetic["fe_shared_clear_cofactor"],
            "to_point": arithmetic["fe_shared_keep_in_group"],
            "from_point": CallContract(r, {"p": self.in_group}, lambda _, p: [p]),
        }
        if group.is_complete:
            contracts |= {f"curve_point_{name}": contract for name, contract in of_whole_curve.items()}
        return contracts

    def _of_public_keys(self) -> dict[str, CallContract]:
        """`constants/` checks that the comb's curve and generator map to the Montgomery curve and its base point."""
        top, size, table = self.stated["dh"]["clamp_top_bit"], self.coordinate_bytes, self.comb_table

        def public_key(facts: PointFacts, secret: BitString, _: None) -> list[BitString]:
            point = facts.generator * clamped(secret[:top])
            return [_montgomery_u(facts, point, self.stated["comb"]["edwards"]["flipped"])]

        return {
            "fe_shared_multiply_base": CallContract(
                {"r": self.in_group},
                {"k": word_string(top)} | table,
                lambda facts, k, _: [facts.generator * clamped(k)],
            ),
            "dh_public": CallContract(
                {"out": byte_string(1, size)}, {"secret": byte_string(size)} | table, public_key
            ),
        }
