"""Checks a curve file's *claims*, such as its order and generator, and fills in the defaults to make a `Curve`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from ecgen.curve.group import first_of_order, has_point_count, hasse_interval, multiply, sample_points
from ecgen.curve.maps import weierstrass_form
from ecgen.curve.models import Edwards, Equation, Montgomery, Point
from ecgen.curve.parameters import Curve, DiffieHellman, default_clamp_low_bits
from ecgen.curve.spelling import spell_integer, toml_element
from ecgen.errors import InputError
from ecgen.field.element import Element
from ecgen.field.non_residue import small_non_residues
from ecgen.field.primes import is_prime

MIN_ORDER = 5
# The default generator takes about `cofactor` multiplications to find. This limits cofactor * bits.
_GENERATOR_BUDGET = 1 << 19
_COFACTORS_TRIED = 64


class InvalidCurveError(InputError):
    """A file is well formed, but what it says of the curve is false."""


class NoDefaultGeneratorError(InputError):
    """The default generator is out of reach, or does not exist."""


@dataclass(frozen=True)
class CurveClaims:
    """What a curve file says, unchecked. `places` has file:line:column by key, and the file under ""."""

    name: str
    equation: Equation
    order: int | None = None
    cofactor: int | None = None
    x: Element | None = None
    y: Element | None = None
    base_u: Element | None = None
    clamp_low_bits: int | None = None
    clamp_top_bit: int | None = None
    formulas: Mapping[str, Path] = field(default_factory=dict)
    places: Mapping[str, str] = field(default_factory=dict)

    def at(self, key: str, message: str) -> str:
        return f"{self.places.get(key) or self.places.get('', self.name)}: {message}"

    def invalid(self, key: str, message: str) -> InvalidCurveError:
        return InvalidCurveError(self.at(key, message))


def checked_curve(claims: CurveClaims) -> Curve:
    try:
        return _checked(claims)
    except InvalidCurveError as error:
        own = claims.equation.field
        others = small_non_residues(own.prime) if own.degree == 2 else []
        value = next(
            (value for value in others if value != own.i_squared and _holds_with(claims, value)), None
        )
        if value is None:
            raise
        hint = f"it was read with i^2 = {own.i_squared}, but is right with non_residue = {value}"
        raise InvalidCurveError(f"{str(error).partition('; ')[0]}; {hint}") from None


def _holds_with(claims: CurveClaims, non_residue: int) -> bool:
    """Whether the same numbers describe a curve if i^2 is this."""
    other = replace(claims.equation.field, non_residue=non_residue)
    equation = type(claims.equation)(
        *(other(*value.parts) for value in claims.equation.coefficients.values())
    )
    x, y = (None if value is None else other(*value.parts) for value in (claims.x, claims.y))
    if x is not None and y is not None and not equation.contains(Point(x, y)):
        return False
    try:
        _checked(replace(claims, equation=equation, x=x, y=y))
    except InputError as error:
        return isinstance(error, NoDefaultGeneratorError)
    return True


def _checked(claims: CurveClaims) -> Curve:
    check_equation(claims)
    order, cofactor = _group_size(claims)
    _check_order(claims, order, cofactor)
    if not has_point_count(claims.equation, order, cofactor):
        raise _miscount(claims, order, cofactor)
    curve = trusted_curve(claims)
    if claims.y is not None:
        _check_generator(claims, curve)
    if curve.dh:
        _check_diffie_hellman(claims, curve, curve.dh)
    return curve


def trusted_curve(claims: CurveClaims) -> Curve:
    """The curve with its defaults filled in, for claims that are known to be true."""
    order, cofactor = _group_size(claims)
    generator = _generator(claims, order, cofactor)
    dh = None
    if isinstance(claims.equation, Montgomery):
        prime, low, top = claims.equation.field.prime, claims.clamp_low_bits, claims.clamp_top_bit
        dh = DiffieHellman(
            (generator.xy[0] if claims.base_u is None else claims.base_u).real,
            default_clamp_low_bits(prime, order * cofactor) if low is None else low,
            prime.bit_length() - 1 if top is None else top,
        )
    return Curve(claims.name, claims.equation, order, cofactor, generator, dh, claims.formulas)


def check_equation(claims: CurveClaims) -> None:
    if relation := claims.equation.singularity():
        key = list(claims.equation.coefficients)[-1]
        raise claims.invalid(key, f"the curve is singular: {relation} modulo p; check the coefficients")


def some_generator(equation: Equation, cofactor: int) -> Point:
    """A point of the prime-order group, found at random but the same on every run."""
    multiples = (multiply(equation, cofactor, point) for point in sample_points(equation))
    return next(point for point in multiples if point != equation.identity)


def _group_size(claims: CurveClaims) -> tuple[int, int]:
    if claims.order is None or claims.cofactor is None:
        key = "order" if claims.order is None else "cofactor"
        hint = "`ecgen inspect` on this file prints the lines to add"
        raise InputError(claims.at("", f"the key {key!r} is missing; {hint}"))
    return claims.order, claims.cofactor


def _check_order(claims: CurveClaims, order: int, cofactor: int) -> None:
    if order < MIN_ORDER:
        raise claims.invalid("order", f"the order must be a prime of at least {MIN_ORDER}")
    if cofactor < 1:
        raise claims.invalid("cofactor", "the cofactor must be at least 1")
    if order > hasse_interval(claims.equation.field.size)[1]:
        raise claims.invalid("order", "wrong order: no curve over this field has that many points")
    if not is_prime(order):
        factor = next((d for d in range(2, min(order, 1 << 16)) if order % d == 0), None)
        note = f" (it is divisible by {factor})" if factor else ""
        fix = "give the order of the prime subgroup, and the rest as the cofactor"
        raise claims.invalid("order", f"the order is composite, not prime{note}; {fix}")
    if cofactor % order == 0:
        raise claims.invalid("cofactor", "the order divides the cofactor; choose another prime subgroup")


def _miscount(claims: CurveClaims, order: int, cofactor: int) -> InvalidCurveError:
    """The error for a wrong number of points. It finds out whether the cofactor or the order is to blame."""
    equation = claims.equation
    low, high = hasse_interval(equation.field.size)
    least, most = -(-low // order), high // order
    recount = "without order and cofactor in the file, `ecgen inspect` counts the points"
    if most - least >= _COFACTORS_TRIED:
        cause = "wrong order or cofactor: their product is not the number of points"
        return claims.invalid("order", f"{cause}; {recount}")
    for other in range(least, most + 1):
        if has_point_count(equation, order, other):
            cause = f"wrong cofactor: with this order it is {other}, not {spell_integer(cofactor)}"
            return claims.invalid("cofactor", cause)
    twisted = has_point_count(weierstrass_form(equation).twist(), order, cofactor)
    note = " (its quadratic twist has; check the signs of the coefficients)" if twisted else ""
    return claims.invalid("order", f"wrong order: the curve has no point of that order{note}; {recount}")


def _generator(claims: CurveClaims, order: int, cofactor: int) -> Point:
    """The file's generator, completed from its x if need be, or else the default: the one with the least x."""
    equation = claims.equation
    if claims.x is not None and claims.y is not None:
        return Point(claims.x, claims.y)
    # (x, -y) is the negative of (x, y), with the same order, except on an Edwards curve.
    distinct = 2 if isinstance(equation, Edwards) else 1
    if claims.x is not None:
        points = equation.lift(claims.x)[:distinct]
        if not points:
            hint = "; it lies on the twist, where only base_u may" if isinstance(equation, Montgomery) else ""
            raise claims.invalid("x", f"the generator is not on the curve: no point has this x{hint}")
        if generator := first_of_order(equation, order, points):
            return generator
        raise claims.invalid("x", "the generator has the wrong order: no point with this x is in the group")
    cause = "the cofactor is too large to search for the default generator"
    if cofactor * order.bit_length() <= _GENERATOR_BUDGET:
        walk = (point for x in equation.field.walk() for point in equation.lift(x)[:distinct])
        if generator := first_of_order(equation, order, walk):
            return generator
        cause = "there is no default generator, as none of x = 1+i, 2+i, ... has a point of that order"
    x, y = map(toml_element, some_generator(equation, cofactor).xy)
    raise NoDefaultGeneratorError(claims.at("", f"{cause}; add one, such as\nx = {x}\ny = {y}"))


def _check_generator(claims: CurveClaims, curve: Curve) -> None:
    if not curve.equation.contains(curve.generator):
        raise claims.invalid("y", "the generator is not on the curve; check x and y, or leave them out")
    if not first_of_order(curve.equation, curve.order, [curve.generator]):
        cause = "the generator has the wrong order: it is on the curve, but does not generate the subgroup"
        raise claims.invalid("x", f"{cause}; check x and y, or leave them out")


def _check_diffie_hellman(claims: CurveClaims, curve: Curve, dh: DiffieHellman) -> None:
    secret_bits = (curve.prime.bit_length() + 7) // 8 * 8
    if not 0 <= dh.clamp_top_bit < secret_bits:
        cause = f"clamp_top_bit must be from 0 to {secret_bits - 1}, the secret's last bit"
        raise InputError(claims.at("clamp_top_bit", cause))
    if not 0 <= dh.clamp_low_bits <= dh.clamp_top_bit:
        cause = f"clamp_low_bits must be from 0 to clamp_top_bit ({dh.clamp_top_bit})"
        raise InputError(claims.at("clamp_low_bits", f"{cause}, not {spell_integer(dh.clamp_low_bits)}"))
    if claims.base_u is None:
        return
    assert isinstance(curve.equation, Montgomery)
    side, small = curve.equation, curve.cofactor
    if not side.lift(claims.base_u):
        # base_u lies on the twist, where the small orders are those that divide the count's power of two.
        side, small = side.twist(), curve.twist_point_count & -curve.twist_point_count
    if multiply(side, small, side.lift(claims.base_u)[0]) == side.identity:
        raise claims.invalid("base_u", "base_u is a point of small order; choose another, or leave it out")


def with_some_generator(claims: CurveClaims) -> tuple[Curve, bool]:
    """As `checked_curve`, but a curve with no default generator gets another. The flag says whether it did."""
    try:
        return checked_curve(claims), False
    except NoDefaultGeneratorError:
        x, y = some_generator(claims.equation, _group_size(claims)[1]).xy
        return checked_curve(replace(claims, x=x, y=y)), True
