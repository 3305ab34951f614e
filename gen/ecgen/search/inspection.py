"""`ecgen inspect`: a curve's properties, and what is wrong with it."""

from dataclasses import dataclass, replace

from ecgen.curve.catalogue import curve_file, load_curve
from ecgen.curve.claims import MIN_ORDER, CurveClaims, InvalidCurveError, check_equation, with_some_generator
from ecgen.curve.models import Edwards, Montgomery
from ecgen.curve.parameters import Curve
from ecgen.curve.reader import read_claims
from ecgen.curve.spelling import spell_integer, toml_element, toml_number
from ecgen.curve.weakness import twist_fault
from ecgen.errors import CheckError
from ecgen.field.factoring import Bounded, factor
from ecgen.field.primes import is_prime
from ecgen.progress import Report, silent
from ecgen.search import pari
from ecgen.search.forms import EquivalentForm, equivalent_forms
from ecgen.search.security import cm_discriminant, embedding_degree

_MIN_DISCRIMINANT_BITS = 100  # SafeCurves' criterion


@dataclass(frozen=True)
class Inspection:
    curve: Curve
    lines_to_add: list[str]
    twist_order: Bounded
    embedding_degree: Bounded | None
    discriminant: Bounded | None  # its absolute value
    forms: list[EquivalentForm]

    @property
    def complete(self) -> bool:
        """Whether one addition law serves the whole curve; for Montgomery, that of an Edwards form."""
        equation = self.curve.equation
        if isinstance(equation, Edwards):
            return equation.is_complete()
        if isinstance(equation, Montgomery):
            return not (equation.A**2 - 4).is_square()
        return self.curve.point_count % 2 == 1

    @property
    def base_point_on_twist(self) -> bool:
        curve = self.curve
        return curve.dh is not None and not curve.equation.lift(curve.field(curve.dh.base_u))

    @property
    def warnings(self) -> list[str]:
        found = list(self.curve.cautions)
        if self.curve.dh and self.base_point_on_twist:
            base_u = spell_integer(self.curve.dh.base_u)
            found.append(
                f"the base point u = {base_u} lies on the twist, not on the curve:"
                " x-only Diffie-Hellman works, but in the twist's group"
            )
        if not self.curve.dh and (fault := twist_fault(self.curve.field, self.twist_order)):
            found.append(f"{fault}; this matters only where points are not validated")
        if self.discriminant is None or self.discriminant.high >> _MIN_DISCRIMINANT_BITS == 0:
            found.append(
                f"the CM discriminant is below 2^{_MIN_DISCRIMINANT_BITS} in size:"
                " the curve may have fast endomorphisms, which speed up rho a little"
            )
        return found


def inspect_curve(name_or_path: str, report: Report = silent) -> Inspection:
    """Raises CheckError for an invalid curve. A weak one is returned, with its `weaknesses`."""
    path = curve_file(name_or_path)
    try:
        curve, lines = _completed(read_claims(path), report) if path else (load_curve(name_or_path), [])
    except InvalidCurveError as error:
        raise CheckError(str(error)) from None
    report("factoring")
    return Inspection(
        curve,
        lines,
        curve.twist_order,
        embedding_degree(curve.field.size, curve.order),
        cm_discriminant(curve),
        equivalent_forms(curve),
    )


def _completed(claims: CurveClaims, report: Report) -> tuple[Curve, list[str]]:
    """The curve, and the lines that its file lacks."""
    order, cofactor = claims.order, claims.cofactor
    if order is None or cofactor is None:
        check_equation(claims)
        slow = pari.seadata_warning(claims.equation.field.size)
        report(f"counting points ({slow})" if slow else "counting points")
        count = pari.count_points(claims.equation)
        order = _subgroup_order(claims, count) if order is None else order
        # A false order gets some cofactor here, and its diagnosis from the checks below.
        cofactor = max(1, count // max(1, order)) if cofactor is None else cofactor
    missing = (("order", claims.order, order), ("cofactor", claims.cofactor, cofactor))
    lines = [f"{key} = {toml_number(spell_integer(new))}" for key, old, new in missing if old is None]
    curve, needs_generator = with_some_generator(replace(claims, order=order, cofactor=cofactor))
    if needs_generator:
        lines += [
            f"{key} = {toml_element(value)}" for key, value in zip("xy", curve.generator.xy, strict=True)
        ]
    return curve, lines


def _subgroup_order(claims: CurveClaims, count: int) -> int:
    if claims.cofactor and count % claims.cofactor == 0 and is_prime(count // claims.cofactor):
        return count // claims.cofactor
    factors = factor(count)
    counted = f"the curve has {spell_integer(count)} points"
    if not factors.complete:
        cause = (
            f"a composite factor of {factors.rest.bit_length()} bits did not split, so the order is unknown"
        )
        raise claims.invalid("", f"{counted}, of which {cause}; factor it, or choose another curve")
    usable = [prime for prime, exponent in factors.primes.items() if prime >= MIN_ORDER and exponent == 1]
    if not usable:
        raise claims.invalid("", f"{counted}, which no prime from {MIN_ORDER} on divides exactly once")
    return max(usable)
