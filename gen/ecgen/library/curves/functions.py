"""The API of a curve library."""

from ecgen.curve.parameters import Curve
from ecgen.library.core.api import Argument, Describer, Function
from ecgen.library.curves.answers import LadderAnswers, PointAnswers
from ecgen.library.curves.sizes import compressed_bytes, coordinate_bytes, scalar_bytes


def point_functions(curve: Curve) -> list[Function]:
    r, p, q = Argument("r", "point", "output"), Argument("p", "point"), Argument("q", "point")
    k, k1, k2 = (
        Argument(name, "bytes", length=scalar_bytes(curve), meaning="scalar") for name in ("k", "k1", "k2")
    )
    size, short = 2 * coordinate_bytes(curve), compressed_bytes(curve)
    xy, is_edwards = Argument("xy", "bytes", length=size, meaning="point"), curve.model == "edwards"
    of_identity = "returns 1" if is_edwards else "for the identity, returns 0 and zeros"
    encoding = (
        "y, with the parity of x in the top bit" if is_edwards else "2 + the parity of y, then x, big-endian"
    )
    function = Describer(PointAnswers(curve))
    too_large = "for k >= order, returns 0 and the identity"
    any_number = (
        "For a k that may be larger, such as a hash or a clamped secret, use scalar_reduce_bytes and {}"
    )

    functions = [
        function("point_generator", "r = G", r),
        function("point_identity", "r = the identity", r),
        function(
            "point_from_bytes",
            "r = (x, y); returns 0 and the identity unless both are below p, on the curve and in the group",
            r,
            xy,
        ),
        function(
            "point_to_bytes",
            f"xy = x, then y; {of_identity}",
            Argument("xy", "bytes", "output", size),
            p,
        ),
        function(
            "point_compress",
            f"out = {encoding}; {of_identity}",
            Argument("out", "bytes", "output", short),
            p,
        ),
        function(
            "point_decompress",
            f"undoes point_compress, whose bytes are {encoding}; returns 0 and the identity unless in is the encoding "
            "of a point of the group",
            r,
            Argument("in", "bytes", length=short, meaning="compressed_point"),
        ),
        function("point_add", "r = p + q, for any two points", r, p, q),
        function("point_double", "r = 2p", r, p),
        function("point_neg", "r = -p", r, p),
        function("point_equal", "returns whether p = q", p, q),
        function("point_is_identity", "returns whether p is the identity", p),
        function("point_mul", f"r = [k]p; {too_large}. {any_number.format('point_mul_scalar')}", r, k, p),
        function(
            "point_mul_base", f"r = [k]G; {too_large}. {any_number.format('point_mul_base_scalar')}", r, k
        ),
        function("point_mul_vartime", f"r = [k]p, for public k and p; {too_large}", r, k, p),
        function(
            "point_mul_double_vartime",
            "r = [k1]G + [k2]q, for public k1, k2 and q; if either scalar is >= order, returns 0 and the identity",
            r,
            k1,
            k2,
            q,
        ),
        function(
            "ecdh",
            "out_xy = [cofactor * k]P for an untrusted P = xy, which need not lie in the group; returns 0 and "
            "zeros if k >= order, xy is not canonical or not on the curve, or the result is the identity",
            Argument("out_xy", "bytes", "output", size),
            k,
            xy,
        ),
    ]
    if is_edwards:
        functions += [
            function(
                "point_to_montgomery_u",
                "u = the u of p on the Montgomery form; for the identity, returns 0 and zeros",
                Argument("u", "bytes", "output", size // 2),
                p,
            ),
            function(
                "point_from_montgomery_u",
                "r = the point with this u whose x is odd if x_is_odd is not 0, and else even; returns 0 and the "
                "identity unless u is below p and belongs to a point of the group",
                r,
                Argument("u", "bytes", length=size // 2),
                Argument("x_is_odd", "uint64_t", "value"),
            ),
        ]
    return functions


def ladder_functions(curve: Curve) -> list[Function]:
    size, function = coordinate_bytes(curve), Describer(LadderAnswers(curve))
    out = Argument("out", "bytes", "output", size)
    secret, k, u = (Argument(name, "bytes", length=size) for name in ("secret", "k", "u"))
    shared = "out = the u of [the clamped secret]P, where P has this u; returns 0 if out is all zeros"
    return [
        function("dh", shared, out, secret, u),
        function("dh_public", "out = what dh gives for the base point", out, secret),
        function(
            "ladder", "out = the u of [k]P, using every bit of k, unclamped; 0 for the identity", out, k, u
        ),
    ]
