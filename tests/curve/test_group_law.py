"""The three group laws and the maps between them, on whole tiny curves."""

import itertools

import pytest

from ecgen.curve import maps
from ecgen.curve.group import has_point_count, hasse_interval, multiply
from ecgen.curve.models import INFINITY, Edwards, Montgomery, Point, Weierstrass
from ecgen.field.element import Field
from support.curve_maps import weierstrass_maps
from support.curve_reference import gp, needs_gp


def smooth(curves):
    return [curve for curve in curves if not curve.singularity()]


def edwards_curves(field):
    """Every pattern of squares and non-squares in a and d, so every kind of point at infinity."""
    n = field.non_square
    return smooth(Edwards(a, d) for a in (field(1), field(-1), n) for d in (field(4), 4 * n, 9 * n))


def montgomery_curves(field):
    return smooth(Montgomery(field(A), B) for A in range(6) for B in (field(1), field.non_square))


FIELDS = [Field(13), Field(19), Field(5, 2)]
CURVES = [curve for field in FIELDS for curve in edwards_curves(field) + montgomery_curves(field)]


def assert_isomorphism(source, target, there, back):
    image = {point: there(point) for point in source.points()}
    assert set(image.values()) == set(target.points())
    assert all(back(image[point]) == point for point in image)
    for p, q in itertools.product(image, repeat=2):
        assert image[source.add(p, q)] == target.add(image[p], image[q])


@needs_gp
@pytest.mark.parametrize(("a", "b"), [(-3, 5), (0, 1), (-1, 0), (7, 11)])
def test_the_weierstrass_law_agrees_with_pari(a, b):
    curve = Weierstrass(Field(23)(a), Field(23)(b))

    def plain(point):
        return [0] if point == INFINITY else [value.real for value in point.xy]

    points = list(curve.points())
    count, table = gp(f"""
        E = ellinit([{a}, {b}], 23); L = {[plain(point) for point in points]};
        [ellcard(E), [[lift(elladd(E, P, Q)) | Q <- L] | P <- L]]""")
    assert len(points) == count
    assert [[plain(curve.add(p, q)) for q in points] for p in points] == table


@pytest.mark.parametrize("curve", CURVES, ids=str)
def test_every_model_is_isomorphic_to_its_weierstrass_form(curve):
    assert_isomorphism(curve, maps.weierstrass_form(curve), *weierstrass_maps(curve))


@pytest.mark.parametrize("curve", CURVES, ids=str)
def test_multiplication_is_repeated_addition(curve):
    for point in curve.points():
        assert curve.contains(point)
        total = curve.identity
        for k in range(14):
            assert multiply(curve, k, point) == total
            total = curve.add(total, point)
        assert curve.add(multiply(curve, -14, point), total) == curve.identity


@pytest.mark.parametrize("field", FIELDS[:2], ids=str)
def test_maps_between_montgomery_and_edwards(field):
    for curve in montgomery_curves(field):
        for found in maps.montgomery_to_edwards(curve):
            assert_isomorphism(curve, found.edwards, found.to_edwards, found.to_montgomery)
    for curve in edwards_curves(field):
        found = maps.edwards_to_montgomery(curve)
        assert found.edwards == curve
        assert_isomorphism(curve, found.montgomery, found.to_montgomery, found.to_edwards)


@pytest.mark.parametrize("field", FIELDS[:2], ids=str)
def test_a_weierstrass_curve_gets_its_montgomery_form_back(field):
    for original in montgomery_curves(field):
        form, (there, _) = maps.weierstrass_form(original), weierstrass_maps(original)
        root, _ = there(Point(field(0), field(0))).xy
        found = maps.weierstrass_to_montgomery(form, root)
        assert found.montgomery.A in (original.A, -original.A)
        assert_isomorphism(form, found.montgomery, found.to_montgomery, found.to_weierstrass)


def test_complete_means_no_point_at_infinity():
    for curve in edwards_curves(Field(19)):
        assert curve.is_complete() == (not curve.points_at_infinity())


@needs_gp
@pytest.mark.parametrize(("prime", "a", "b"), [(211, 2, 3), (1031, -1, 0), (1123, 0, 1), (4099, -3, 9)])
def test_only_the_true_point_count_is_accepted(prime, a, b):
    """Also where the group is far from cyclic, so that several counts annihilate it."""
    curve = Weierstrass(Field(prime)(a), Field(prime)(b))
    low, high = hasse_interval(prime)
    count, largest = gp(
        f"[ellcard(ellinit([{a}, {b}], {prime})), [vecmax(factor(n)[,1]) | n <- [{low}..{high}]]]"
    )
    accepted = [n for n, r in enumerate(largest, low) if has_point_count(curve, r, n // r)]
    assert accepted == [count]
