"""The section of `curve_point`: any point of a complete Edwards curve, in the group or not."""

import functools
import itertools
from dataclasses import replace

from ecgen.curve.group import multiply, sample_points
from ecgen.curve.models import Edwards, Point
from ecgen.curve.parameters import Curve
from ecgen.curve.role_formulas import ROLE_PREFIX, builtin_formula
from ecgen.field.plan import FieldType
from ecgen.field.shape import trailing_zeros
from ecgen.library.core.api import Argument, Describer, Function
from ecgen.library.core.cases import Case
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.model import Section, Struct
from ecgen.library.curves.answers import PointAnswers
from ecgen.library.curves.design import CurveDesign
from ecgen.library.curves.routines import add_curve_routines, curve_shape, state_assumptions
from ecgen.library.curves.sizes import compressed_bytes
from ecgen.routine.programs.whole_curve import whole_curve_routines

_KIND = "curve_point"
_SAMPLES = 4


def has_whole_curve(curve: Curve) -> bool:
    return isinstance(curve.equation, Edwards) and curve.equation.is_complete()


def whole_curve_section(kernels: KernelSet, design: CurveDesign, field: FieldType, point: Struct) -> Section:
    curve, addition = design.curve, "complete_add"
    if addition in curve.formulas:  # the user's need be right only for points of odd order
        builtin, addition = builtin_formula(curve.equation, addition), "whole_curve_add"
        formula = replace(builtin.formula, name=ROLE_PREFIX + addition)
        kernels.add_script(formula.name, f"P + Q, by {builtin.origin}", formula, field)
    routines = whole_curve_routines(curve_shape(design, field), addition)
    add_curve_routines(kernels, field, routines)
    state_assumptions(kernels, routines, design.untied_roles)
    twos = trailing_zeros(curve.cofactor)
    is_power_of_two = curve.cofactor == 1 << twos
    # The low bits of a scalar are those that are multiplied outside the group.
    low_bits = twos if is_power_of_two else curve.order.bit_length()
    variables = {"low_bits": low_bits, "has_high_bits": is_power_of_two}
    title, functions = "Points of the whole curve", tuple(_functions(curve, compressed_bytes(curve)))
    return Section(title, field.name, functions, "whole_curve", variables, structs={_KIND: point})


def _functions(curve: Curve, size: int) -> list[Function]:
    r, p, q = Argument("r", _KIND, "output"), Argument("p", _KIND), Argument("q", _KIND)
    in_group, function = Argument("r", "point", "output"), Describer(_WholeCurveAnswers(curve), f"{_KIND}_")

    return [
        function(
            "decompress",
            "undoes curve_point_compress, with no test of the group; returns 0 and the identity unless in is the "
            "canonical encoding of a point of the curve",
            r,
            Argument("in", "bytes", length=size, meaning="compressed_point"),
        ),
        function(
            "compress",
            "out = y, with the parity of x in the top bit",
            Argument("out", "bytes", "output", size),
            p,
        ),
        function("add", "r = p + q, for any two points", r, p, q),
        function("neg", "r = -p", r, p),
        function("equal", "returns whether p = q", p, q),
        function(
            "mul_double_vartime",
            "r = [k1]G + [k2]q, for public k1, k2 and q; each scalar counts as its integer below the order",
            r,
            Argument("k1", "scalar"),
            Argument("k2", "scalar"),
            q,
        ),
        function("clear_cofactor", "r = [cofactor]p, which lies in the group", in_group, p),
        function(
            "to_point",
            "r = p; returns 0 and the identity unless p lies in the group",
            in_group,
            p,
        ),
        function("from_point", "r = p", r, Argument("p", "point")),
    ]


class _WholeCurveAnswers(PointAnswers):
    """Each public method gives the cases of the function that is named after it."""

    @functools.cached_property
    def _mixed(self) -> list[Point]:
        """The identity, a point of the group, one of small order, and their sum."""
        curve, p = self.curve, self.multiple(self.logarithm)
        samples = itertools.islice(sample_points(curve.equation), _SAMPLES)
        torsions = (multiply(curve.equation, curve.order, point) for point in samples)
        of_order_two = Point(curve.field(0), curve.field(-1))
        torsion = next((point for point in torsions if point.x), of_order_two)
        return [self.identity, p, torsion, curve.equation.add(p, torsion)]

    @property
    def _mixed_pairs(self) -> list[tuple[Point, Point]]:
        o, p, t, both = self._mixed
        return [(o, t), (t, t), (p, both), (both, both)]

    def decompress(self) -> list[Case]:
        one = self.compressed(self.identity)
        refused = [b"\xff" * len(one), one[:-1] + bytes([one[-1] | 0x80])]  # y too large; x = 0 and odd
        cases = [Case([self.compressed(p)], [p], 1) for p in self._mixed]
        return cases + [Case([encoding], [self.identity], 0) for encoding in refused]

    def compress(self) -> list[Case]:
        return [Case([p], [self.compressed(p)]) for p in self._mixed]

    def add(self) -> list[Case]:
        return [Case([p, q], [self.curve.equation.add(p, q)]) for p, q in self._mixed_pairs]

    def neg(self) -> list[Case]:
        return [Case([p], [Point(-p.xy[0], p.y)]) for p in self._mixed[2:]]

    def equal(self) -> list[Case]:
        return [Case([p, q], (), p == q) for p, q in self._mixed_pairs]

    def mul_double_vartime(self) -> list[Case]:
        equation = self.curve.equation
        scalars = zip(self.scalars[2:], self.scalars[:1:-1], self._mixed[::-1], strict=True)
        return [
            Case([j, k, q], [equation.add(self.multiple(j), multiply(equation, k, q))]) for j, k, q in scalars
        ]

    def clear_cofactor(self) -> list[Case]:
        return [Case([p], [multiply(self.curve.equation, self.curve.cofactor, p)]) for p in self._mixed[2:]]

    def to_point(self) -> list[Case]:
        return [Case([p], [p if i < 2 else self.identity], i < 2) for i, p in enumerate(self._mixed)]

    def from_point(self) -> list[Case]:
        return [Case([p], [p]) for p in self._mixed[:2]]
