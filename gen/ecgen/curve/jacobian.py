"""Scalar multiplication without inversions, which is where loading a curve spends its time."""

from typing import TypeVar

from flint import fmpz

from ecgen.curve.models import INFINITY, Point
from ecgen.field.element import Element

# Over F_p the formulas run on FLINT's integers, several times faster than on elements.
_Number = TypeVar("_Number", fmpz, Element)


def multiply(k: int, x: Element, y: Element, a: Element) -> Point:
    """[k](x, y) on y^2 = x^3 + ax + b for k >= 0."""
    field = a.field
    if field.degree == 1:
        product = _multiply(k, fmpz(x.real), fmpz(y.real), fmpz(a.real), fmpz(field.prime))
        x, y, z = (field(int(coordinate)) for coordinate in product)
    else:
        x, y, z = _multiply(k, x, y, a, fmpz(field.prime))
    if not z:
        return INFINITY
    inverse = z.inverse()
    return Point(x * inverse**2, y * inverse**3)


def _multiply(k: int, px: _Number, py: _Number, a: _Number, p: fmpz) -> tuple[_Number, _Number, _Number]:
    x, y, z = px, py, a * 0
    for bit in f"{k:b}":
        x, y, z = _double(x, y, z, a, p)
        if bit == "1":
            x, y, z = _add(x, y, z, px, py, a, p) if z else (px, py, z + 1)
    return x, y, z


def _double(x: _Number, y: _Number, z: _Number, a: _Number, p: fmpz) -> tuple[_Number, _Number, _Number]:
    yy, zz = y * y % p, z * z % p
    slope = (3 * x * x + a * (zz * zz % p)) % p
    s = 4 * x * yy % p
    x3 = (slope * slope - 2 * s) % p
    return x3, (slope * (s - x3) - 8 * yy * yy) % p, 2 * y * z % p


def _add(
    x: _Number, y: _Number, z: _Number, px: _Number, py: _Number, a: _Number, p: fmpz
) -> tuple[_Number, _Number, _Number]:
    zz = z * z % p
    run, rise = (px * zz - x) % p, (py * (zz * z % p) - y) % p
    if not run and not rise:
        return _double(x, y, z, a, p)
    square = run * run % p
    cube, v = square * run % p, x * square % p
    x3 = (rise * rise - cube - 2 * v) % p
    return x3, (rise * (v - x3) - y * cube) % p, z * run % p
