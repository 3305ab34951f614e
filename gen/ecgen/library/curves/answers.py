"""Known answers for a curve's functions, computed with the affine group law on Python integers."""

import functools
import itertools
from collections.abc import Callable

from ecgen.curve.group import multiply, sample_points
from ecgen.curve.maps import edwards_to_montgomery
from ecgen.curve.models import INFINITY, Edwards, Montgomery, Point
from ecgen.curve.parameters import Curve
from ecgen.library.core.cases import Case, arbitrary
from ecgen.library.curves.sizes import compressed_bytes, coordinate_bytes, scalar_bytes
from ecgen.library.fields.answers import encode, is_odd


class PointAnswers:
    """Each public method gives the cases of the function that it is named after."""

    def __init__(self, curve: Curve) -> None:
        self.curve, self.identity, order = curve, curve.equation.identity, curve.order
        self.logarithm = 1 + arbitrary("point", order - 1)  # of the point that is multiplied
        self.scalars = [0, 1, 2, order - 2, order - 1, arbitrary("scalar", order)]
        self.logarithms = [0, 1, self.logarithm, -self.logarithm]
        self._multiple = functools.cache(curve.multiply)

    def multiple(self, k: int) -> Point:
        """[k] times the generator."""
        return self._multiple(k % self.curve.order)

    def point_generator(self) -> list[Case]:
        return [Case([], [self.curve.generator])]

    def point_identity(self) -> list[Case]:
        return [Case([], [self.identity])]

    def point_from_bytes(self) -> list[Case]:
        return self._decodings(self.xy, self._malformed)

    def point_to_bytes(self) -> list[Case]:
        return [Case([p], [self.xy(p)], p != INFINITY) for p in self._points]

    def point_compress(self) -> list[Case]:
        return [Case([p], [self.compressed(p)], p != INFINITY) for p in self._points]

    def point_decompress(self) -> list[Case]:
        return self._decodings(self.compressed, [b"\xff" * compressed_bytes(self.curve)])

    def point_add(self) -> list[Case]:
        return [Case([p, q], [self.curve.equation.add(p, q)]) for p, q in self._pairs]

    def point_double(self) -> list[Case]:
        return [Case([p], [self.curve.equation.double(p)]) for p in self._points]

    def point_neg(self) -> list[Case]:
        return [Case([self.multiple(k)], [self.multiple(-k)]) for k in self.logarithms[::2]]

    def point_equal(self) -> list[Case]:
        return [Case([p, q], (), p == q) for p, q in self._pairs]

    def point_is_identity(self) -> list[Case]:
        return [Case([p], (), p == self.identity) for p in self._points]

    def point_mul(self) -> list[Case]:
        p = self.multiple(self.logarithm)
        return [
            *(Case([self.scalar(k), p], [self.multiple(k * self.logarithm)], 1) for k in self.scalars),
            Case([self.scalar(self.scalars[-1]), self.identity], [self.identity], 1),
            Case([self.scalar(self.curve.order), p], [self.identity], 0),
        ]

    point_mul_vartime = point_mul

    def point_mul_base(self) -> list[Case]:
        cases = [Case([self.scalar(k)], [self.multiple(k)], 1) for k in self.scalars]
        return [*cases, Case([self.scalar(self.curve.order)], [self.identity], 0)]

    def point_mul_double_vartime(self) -> list[Case]:
        q, add = self.multiple(self.logarithm), self.curve.equation.add
        cases = [
            Case(
                [self.scalar(j), self.scalar(k), q],
                [add(self.multiple(j), self.multiple(k * self.logarithm))],
                1,
            )
            for j, k in zip(self.scalars, [0, *self.scalars[:0:-1]], strict=True)
        ]
        return [*cases, Case([self.scalar(self.curve.order), self.scalar(1), q], [self.identity], 0)]

    def ecdh(self) -> list[Case]:
        curve, xy = self.curve, self.xy(self.multiple(self.logarithm))
        shared = {k: self.multiple(k * self.logarithm * curve.cofactor) for k in self.scalars if k}
        refused = [(0, xy), (curve.order, xy), *((1, encoding) for encoding in self._malformed)]
        return [
            *(Case([self.scalar(k), xy], [self.xy(p)], 1) for k, p in shared.items()),
            *(Case([self.scalar(k), encoding], [bytes(len(xy))], 0) for k, encoding in refused),
        ]

    def point_to_montgomery_u(self) -> list[Case]:
        return [Case([p], [self._u(p)], p != self.identity) for p in self._points]

    def point_from_montgomery_u(self) -> list[Case]:
        cases = [Case([self._u(p), is_odd(p.xy[0]) << 40], [p], 1) for p in self._points[1:]]
        return [*cases, Case([b"\xff" * coordinate_bytes(self.curve), 0], [self.identity], 0)]

    def scalar(self, k: int) -> bytes:
        return k.to_bytes(scalar_bytes(self.curve), "little")

    def xy(self, point: Point) -> bytes:
        return (
            bytes(2 * coordinate_bytes(self.curve)) if point == INFINITY else b"".join(map(encode, point.xy))
        )

    def compressed(self, point: Point) -> bytes:
        size = compressed_bytes(self.curve)
        if point == INFINITY:
            return bytes(size)
        x, y = point.xy
        if self.curve.model == "weierstrass":
            return bytes([2 + is_odd(y)]) + encode(x)[::-1]
        return (int.from_bytes(encode(y), "little") | is_odd(x) << 8 * size - 1).to_bytes(size, "little")

    @property
    def _points(self) -> list[Point]:
        return [self.multiple(k) for k in self.logarithms]

    @property
    def _pairs(self) -> list[tuple[Point, Point]]:
        o, g, p, minus_p = self._points
        return [(o, o), (o, p), (p, o), (g, p), (p, p), (p, minus_p)]

    @property
    def _malformed(self) -> list[bytes]:
        """Coordinates that are not reduced, and ones that are not on the curve."""
        x, y = self.curve.generator.xy
        beside = (Point(x, y + step) for step in range(1, 4))
        off_curve = [self.xy(p) for p in beside if not self.curve.equation.contains(p)]
        return [b"\xff" * 2 * coordinate_bytes(self.curve), *off_curve[:1]]

    @functools.cached_property
    def _outsiders(self) -> list[Point]:
        """An affine point of the curve that is not in the group, if one is soon found."""
        curve = self.curve
        points = itertools.islice(sample_points(curve.equation), 64 if curve.cofactor > 1 else 0)
        return list(
            itertools.islice((p for p in points if curve.multiply(curve.order, p) != self.identity), 1)
        )

    def _decodings(self, encoded: Callable[[Point], bytes], malformed: list[bytes]) -> list[Case]:
        cases = [Case([encoded(p)], [p], 1) for p in self._points if p != INFINITY]
        return cases + [
            Case([encoding], [self.identity], 0) for encoding in [*malformed, *map(encoded, self._outsiders)]
        ]

    def _u(self, point: Point) -> bytes:
        assert isinstance(self.curve.equation, Edwards)
        return encode(
            edwards_to_montgomery(self.curve.equation).to_montgomery(point).x or self.curve.field(0)
        )


class LadderAnswers:
    """Each public method gives the cases of the function that it is named after."""

    def __init__(self, curve: Curve) -> None:
        assert isinstance(curve.equation, Montgomery) and curve.dh
        self.curve, self.equation, self.exchange = curve, curve.equation, curve.dh
        ones = 256 ** coordinate_bytes(curve) - 1
        self.pairs = [(0, curve.dh.base_u), (ones, ones), (1, 0), (3, 1)]
        self.pairs += [(arbitrary(f"k{i}", ones), arbitrary(f"u{i}", ones)) for i in range(3)]

    def ladder(self) -> list[Case]:
        return [Case([self._bytes(k), self._bytes(u)], [self._product(k, u)]) for k, u in self.pairs]

    def dh(self) -> list[Case]:
        shared = ((k, u, self._product(self.exchange.clamp(k), u)) for k, u in self.pairs)
        return [Case([self._bytes(k), self._bytes(u)], [out], any(out)) for k, u, out in shared]

    def dh_public(self) -> list[Case]:
        clamp, u = self.exchange.clamp, self.exchange.base_u
        return [Case([self._bytes(k)], [self._product(clamp(k), u)]) for k, _ in self.pairs]

    def _bytes(self, number: int) -> bytes:
        return number.to_bytes(coordinate_bytes(self.curve), "little")

    def _product(self, k: int, u: int) -> bytes:
        x = self.curve.field(u % (1 << self.curve.prime.bit_length()))
        side = self.equation if self.equation.lift(x) else self.equation.twist()
        return encode(multiply(side, k, side.lift(x)[0]).x or self.curve.field(0))
