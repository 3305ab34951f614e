"""A curve in the other models, with the maps written out."""

from collections.abc import Mapping
from dataclasses import dataclass

from ecgen.curve import maps
from ecgen.curve.models import Edwards, Equation, Montgomery, Weierstrass
from ecgen.curve.parameters import Curve
from ecgen.field.element import Element


@dataclass(frozen=True)
class EquivalentForm:
    """The curve in another model. In its maps, (u, v) is on the Montgomery form and (x, y) on the other curve."""

    equation: Equation
    map_to: str
    map_back: str
    constants: Mapping[str, Element]


def equivalent_forms(curve: Curve) -> list[EquivalentForm]:
    """The curve's other forms. Unless it is a Montgomery curve, that form is first. The rest are mapped from it."""
    equation, forms = curve.equation, []
    if isinstance(equation, Montgomery):
        montgomery = equation
    elif isinstance(equation, Edwards):
        birational = maps.edwards_to_montgomery(equation)
        montgomery = birational.montgomery
        forms.append(_reversed(_edwards_form(birational), montgomery))
    else:
        roots = curve.field.roots([equation.b, equation.a, curve.field(0), curve.field(1)])
        options = (maps.weierstrass_to_montgomery(equation, root) for root in roots)
        shift = min(filter(None, options), key=lambda found: found.montgomery.B != 1, default=None)
        if shift is None:
            return []
        montgomery = shift.montgomery
        forms.append(_reversed(_weierstrass_form(shift), montgomery))
    forms += [_edwards_form(found) for found in maps.montgomery_to_edwards(montgomery)]
    if not isinstance(equation, Weierstrass):
        forms.append(_weierstrass_form(maps.montgomery_to_weierstrass(montgomery)))
    return [form for form in forms if form.equation != equation]


def _edwards_form(found: maps.EdwardsMap) -> EquivalentForm:
    y, u = ("(u+1)/(u-1)", "(y+1)/(y-1)") if found.flipped else ("(u-1)/(u+1)", "(1+y)/(1-y)")
    return EquivalentForm(
        found.edwards, f"x = delta*u/v, y = {y}", f"u = {u}, v = delta*u/x", {"delta": found.delta}
    )


def _weierstrass_form(found: maps.WeierstrassMap) -> EquivalentForm:
    if found.x_scale == 1 and found.y_scale == 1:
        return EquivalentForm(found.weierstrass, "x = u+A/3, y = v", "u = x-A/3, v = y", {})
    constants = {"s": found.x_scale, "t": found.y_scale}
    return EquivalentForm(found.weierstrass, "x = s*(u+A/3), y = t*v", "u = x/s-A/3, v = y/t", constants)


def _reversed(form: EquivalentForm, montgomery: Montgomery) -> EquivalentForm:
    return EquivalentForm(montgomery, form.map_back, form.map_to, form.constants)
