"""The section of further functions on points: products by a `scalar` object, differences, selection and SEC 1."""

from ecgen.curve.models import INFINITY, Point
from ecgen.curve.parameters import Curve
from ecgen.field.plan import FieldType
from ecgen.library.core.api import Argument, Describer
from ecgen.library.core.cases import Case
from ecgen.library.core.model import Section
from ecgen.library.curves.answers import PointAnswers
from ecgen.library.curves.sizes import compressed_bytes, sec1_bytes
from ecgen.library.fields.answers import encode


def point_extras_section(curve: Curve, field: FieldType) -> Section:
    r, p, q = Argument("r", "point", "output"), Argument("p", "point"), Argument("q", "point")
    k, flag = Argument("k", "scalar"), Argument("flag", "uint64_t", "value")
    function = Describer(_ExtraPointAnswers(curve))
    functions = [
        function("point_mul_scalar", "r = [k]p", r, k, p),
        function("point_mul_base_scalar", "r = [k]G", r, k),
        function("point_sub", "r = p - q, for any two points", r, p, q),
        function("point_cmov", "r = p if flag is not 0", Argument("r", "point", "both"), p, flag),
    ]
    size = None if curve.model == "edwards" else sec1_bytes(curve)
    if size:
        functions += [
            function(
                "point_to_sec1",
                "out = 4, then x and y, big-endian; for the identity, returns 0 and zeros",
                Argument("out", "bytes", "output", size),
                p,
            ),
            function(
                "point_from_sec1",
                "undoes point_to_sec1 or point_compress, both big-endian, as the public length n says; returns 0 and "
                "the identity unless in is such an encoding of a point of the group",
                r,
                Argument("in", "bytes", length="n", meaning="sec1_point"),
                Argument("n", "size_t", "count"),
                counts=(size, compressed_bytes(curve)),
            ),
        ]
    title = (
        f"More on points: typed scalars, differences{', selection and SEC 1' if size else ' and selection'}"
    )
    return Section(title, field.name, tuple(functions), "point_extras", {"sec1_bytes": size})


class _ExtraPointAnswers(PointAnswers):
    def point_mul_scalar(self) -> list[Case]:
        p = self.multiple(self.logarithm)
        return [Case([k, p], [self.multiple(k * self.logarithm)]) for k in (0, *self.scalars[-2:])]

    def point_mul_base_scalar(self) -> list[Case]:
        return [Case([k], [self.multiple(k)]) for k in (0, *self.scalars[-2:])]

    def point_sub(self) -> list[Case]:
        k = self.logarithm
        pairs = ((0, k), (k, 0), (1, k), (k, k), (k, -k))
        return [Case([self.multiple(i), self.multiple(j)], [self.multiple(i - j)]) for i, j in pairs]

    def point_cmov(self) -> list[Case]:
        r, p = self.multiple(1), self.multiple(-1)
        return [Case([r, p, flag], [p if flag else r]) for flag in (0, 1, 1 << 63)]

    def point_to_sec1(self) -> list[Case]:
        return [Case([p], [self._sec1(p)], p != INFINITY) for p in self._points[:3]]

    def point_from_sec1(self) -> list[Case]:
        p = self.multiple(self.logarithm)
        long, short, too_large = self._sec1(p), self.compressed(p), b"\xff" * (sec1_bytes(self.curve) - 1)
        refused = [b"", b"\0", long + b"\0", b"\6" + long[1:], b"\4" + too_large]
        refused += [long[: compressed_bytes(self.curve)], *map(self._sec1, self._outsiders)]
        return [
            *(Case([encoding, len(encoding)], [p], 1) for encoding in (long, short)),
            *(Case([encoding, len(encoding)], [self.identity], 0) for encoding in refused),
        ]

    def _sec1(self, point: Point) -> bytes:
        if point == INFINITY:
            return bytes(sec1_bytes(self.curve))
        return b"\4" + b"".join(encode(value)[::-1] for value in point.xy)
