"""A loaded library's points, with Python's operators."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ecgen.errors import InputError
from ecgen.field.element import Element, Field
from ecgen.toolchain.conversions import ArgumentError, Conversion, of_elements
from ecgen.toolchain.directory import Directory

Coordinate = int | tuple[int, int]

# By digest, for unpickling. A library stays in the process once it is loaded, so this need not let go of one.
_LOADED: dict[str, "LoadedCurve"] = {}


class LoadedCurve:
    """What the points of one loaded library share.

    `digest` is that of the library's sources. Libraries with one digest store points alike, and take each other's.
    `function` finds one of the library's functions by its name.
    """

    def __init__(
        self, directory: Directory, digest: str, function: Callable[[str], Callable[..., Any]]
    ) -> None:
        self.directory, self.digest, self.function = directory, digest, function
        curve = directory.manifest.curve
        assert curve
        self.order, self.cofactor = int(curve.order, 0), curve.cofactor
        self.is_edwards = curve.model == "edwards"
        kind = "fe2" if len(curve.generator[0]) == 2 else "fe"
        stored = directory.manifest.plan[kind]
        self.field = Field(int(stored.prime, 0), stored.degree, stored.i_squared)
        self._encode_x, self._encode_y = (of_elements(stored, name, is_encoded=True).store for name in "xy")
        self.coordinates = of_elements(stored, "a coordinate")
        x, y = (self.field(*(int(part, 0) for part in parts)) for parts in curve.generator)
        self.generator = [_plain(x), _plain(y), _plain(self.field(1))]
        _LOADED[digest] = self

    def conversion(self, kind: str, name: str) -> Conversion:
        """Converts the argument `name`, whose C type is `point` or `curve_point`."""

        def store(value: Any) -> bytes:
            if not isinstance(value, LoadedPoint) or value.kind != kind or value.curve.digest != self.digest:
                raise TypeError(f"{name} must be a {kind} that this library returned")
            return value.stored

        return Conversion(8 * self.directory.words[kind], store, lambda data: LoadedPoint(self, data, kind))

    def point(self, x: Coordinate, y: Coordinate) -> "LoadedPoint":
        """The point of the prime-order group with these affine coordinates."""
        encoding = self._encode_x(x) + self._encode_y(y)
        point: LoadedPoint | None = self.function("point_from_bytes")(encoding)
        if point is None:
            where = "the curve" if self.cofactor == 1 else "the curve's prime-order group"
            raise ArgumentError(f"(x, y) is not a point of {where}")
        return point


@dataclass(frozen=True, eq=False, repr=False)
class LoadedPoint:
    """A point of a loaded library. Its operators call that library, but Python is not constant-time."""

    curve: LoadedCurve
    stored: bytes  # as C has it: x, y and z, which are Jacobian or, on an Edwards curve, projective
    kind: str = "point"

    @cached_property
    def xy(self) -> tuple[Coordinate, Coordinate] | None:
        """The affine coordinates. The identity of a Weierstrass curve has none."""
        field = self.curve.field
        x, y, z = (field(*value) if isinstance(value, tuple) else field(value) for value in self._xyz)
        if not any(z.parts):
            return None
        over_z = field(1) / z
        if self.curve.is_edwards:
            return _plain(x * over_z), _plain(y * over_z)
        return _plain(x * over_z**2), _plain(y * over_z**3)

    @property
    def x(self) -> Coordinate | None:
        return xy[0] if (xy := self.xy) else None

    @property
    def y(self) -> Coordinate | None:
        return xy[1] if (xy := self.xy) else None

    @property
    def _xyz(self) -> list[Coordinate]:
        return self.curve.coordinates.read_all(self.stored)[:3]

    @cached_property
    def _is_generator(self) -> bool:
        """Whether it is the generator with z = 1, as the library gives it. Any other z would take an inversion."""
        return self._xyz == self.curve.generator

    def __repr__(self) -> str:
        xy = self.xy
        value = f"x={_spell(xy[0])}, y={_spell(xy[1])}" if xy else "identity"
        return f"<{self.curve.directory.name} {self.kind} {value}>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, LoadedPoint) or not self._is_like(other):
            return NotImplemented
        if self._has("equal") and not ("xy" in vars(self) and "xy" in vars(other)):
            return bool(self._call("equal", self, other))  # which saves finding the coordinates
        return self.xy == other.xy

    def __hash__(self) -> int:
        return hash(self.xy)

    def __copy__(self) -> "LoadedPoint":
        return self

    def __deepcopy__(self, _copied: dict[int, Any]) -> "LoadedPoint":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the affine point, since z tells something of the scalar that led to it."""
        xyz = (*self.xy, 1) if self.xy else (1, 1, 0)
        return _unpickled, (self.curve.directory.name, self.curve.digest, self.kind, xyz)

    def __neg__(self) -> "LoadedPoint":
        return self._call("neg", self)

    def __add__(self, other: "LoadedPoint") -> "LoadedPoint":
        return self._call("add", self, other) if self._is_like(other) else NotImplemented

    def __radd__(self, other: int) -> "LoadedPoint":
        """For `sum`, which starts from 0."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def __sub__(self, other: "LoadedPoint") -> "LoadedPoint":
        if not self._is_like(other):
            return NotImplemented
        return self._call("sub", self, other) if self._has("sub") else self + -other

    def __mul__(self, factor: int) -> "LoadedPoint":
        """Multiplies by any integer. The generator takes the library's faster function for a fixed base."""
        try:
            k = operator.index(factor)
        except TypeError:
            return NotImplemented
        if self.kind == "curve_point":
            return self._double_and_add(k % (self.curve.order * self.curve.cofactor))
        k %= self.curve.order
        if self._is_generator:
            for comb in filter(self._has, ("mul_base", "mul_base_scalar")):
                return self._call(comb, k)
        return self._call("mul_scalar" if self._has("mul_scalar") else "mul", k, self)

    __rmul__ = __mul__

    def _double_and_add(self, k: int) -> "LoadedPoint":
        """C multiplies a point outside the group only by a scalar, which is below the order."""
        total = self - self
        for bit in f"{k:b}":
            total += total
            total = total + self if bit == "1" else total
        return total

    def _is_like(self, other: object) -> bool:
        return (
            isinstance(other, LoadedPoint)
            and other.curve.digest == self.curve.digest
            and other.kind == self.kind
        )

    def _has(self, operation: str) -> bool:
        return f"{self.kind}_{operation}" in self.curve.directory.functions

    def _call(self, operation: str, *arguments: Any) -> "LoadedPoint":
        result: LoadedPoint = self.curve.function(f"{self.kind}_{operation}")(*arguments)
        return result


def _unpickled(name: str, digest: str, kind: str, xyz: tuple[Coordinate, ...]) -> LoadedPoint:
    """Pickles name this function, so it keeps its name and its place."""
    if curve := _LOADED.get(digest):
        return LoadedPoint(curve, curve.coordinates.store_all(xyz), kind)
    raise InputError(
        f"this point belongs to a library {name} that is not loaded; call ecgen.load on its directory first"
    )


def _plain(value: Element) -> Coordinate:
    return value.parts[0] if len(value.parts) == 1 else (value.parts[0], value.parts[1])


def _spell(value: Coordinate) -> str:
    return hex(value) if isinstance(value, int) else f"({hex(value[0])}, {hex(value[1])})"
