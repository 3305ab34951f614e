"""The maps of points that go with `weierstrass_form`."""

from ecgen.curve import maps
from ecgen.curve.models import Montgomery, Weierstrass


def weierstrass_maps(curve):
    """The maps of points to the curve's Weierstrass form and back."""
    if isinstance(curve, Weierstrass):
        return (lambda point: point,) * 2
    if isinstance(curve, Montgomery):
        shift = maps.montgomery_to_weierstrass(curve)
        return shift.to_weierstrass, shift.to_montgomery
    form = maps.any_montgomery_form(curve)
    there, back = weierstrass_maps(form.montgomery)
    return lambda point: there(form.to_montgomery(point)), lambda point: form.to_edwards(back(point))
