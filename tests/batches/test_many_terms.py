"""Sums of many products in lanes. Each point has a known logarithm, so the textbook law gives the answer."""

import random

import pytest

from support import bare_metal
from support.curve_reference import curve_row, number
from support.curves import Law
from support.libraries import Elements, generated

EXHAUSTIVE = pytest.mark.exhaustive
ONLY = ("point_mul_many_vartime,point_to_bytes",)
# The terms are drawn from pools by the same generator of numbers as in `drawn`. Scratch ends in a mark.
PROGRAM = """
#include "{directory}/n.h"
static const uint64_t scalars[] = {{{scalars}}}, points[] = {{{points}}};
static void sum(size_t n, size_t scalar_count, size_t point_count)
{{
    n_scalar *const k = (n_scalar *)0x200000;
    n_point *const p = (n_point *)(k + n), r;
    uint8_t *const scratch = (uint8_t *)(p + n), *const end = scratch + n_point_mul_many_scratch(n), out[N_POINT_BYTES];
    for (size_t i = 0, x = n; i < n; i++) {{
        x = x * 48271 % 2147483647;
        k[i] = ((const n_scalar *)scalars)[x % scalar_count];
        p[i] = ((const n_point *)points)[x / 64 % point_count];
    }}
    *end = 0xa5;
    n_point_mul_many_vartime(&r, k, p, n, scratch);
    (void)!n_point_to_bytes(out, &r);
    report(out, sizeof out);
    report(end, 1);
}}
void run(void)
{{
    for (uint64_t i = 1; i < 8; i++) ((volatile uint64_t *)0x4000)[i] = i << 21 | 0x83; /* maps all 16 MB */
    report(n_vector_backend(), 4);
    {calls}
}}
"""


def drawn(n, scalars, logarithms):
    x = n
    for _ in range(n):
        x = x * 48271 % 2147483647
        yield scalars[x % len(scalars)] * logarithms[x // 64 % len(logarithms)]


def words(data):
    return ", ".join(f"{int.from_bytes(data[i : i + 8], 'little')}u" for i in range(0, len(data), 8))


@pytest.mark.parametrize(
    ("name", "most", "limbs"),
    [
        ("bn254", 150, None),
        ("ed25519", 100, None),
        ("p256", 30, 8),  # its coordinates take more words than their digits do
        *(
            pytest.param(name, 1100, None, marks=EXHAUSTIVE)
            for name in ("bls12-381", "p256", "secp256k1", "ed448")
        ),
        pytest.param("bn254", 8300, None, marks=EXHAUSTIVE),
    ],
)
def test_equal_opposite_and_neutral_points_too(name, most, limbs):
    directory, manifest = generated(curve=name, name="n", limbs=limbs, only=ONLY, targets=("ifma", "x86-64"))
    assert manifest["functions"]["n_point_mul_many_vartime"]["vector_paths"] == ["ifma"]
    law, row, rng = Law.of(name), curve_row(name), random.Random(name)
    order, g, size = (
        number(row["order"]),
        (number(row["x"]), number(row["y"])),
        manifest["plan"]["fe"]["bytes"],
    )
    scalars = [rng.randrange(order), 0, 1, order - 1, order // 2, *(rng.randrange(order) for _ in range(56))]
    first = rng.randrange(order)
    logarithms = [first, order - first, 0, 1, *(rng.randrange(order) for _ in range(13))]

    def stored(xy, z):
        weights = (z, z) if law.identity else (z * z, z**3)
        coordinates = (xy[0] * weights[0], xy[1] * weights[1], z) if xy else (1, 1, 0)
        return b"".join(bytes(Elements(manifest).of(value)) for value in coordinates)

    points = [stored(law.multiply(x, g), rng.choice([1, rng.randrange(1, law.p)])) for x in logarithms]
    least = manifest["functions"]["n_point_mul_many_vartime"]["counts"][2]
    tries = [(least, 61, 17), (most, 61, 17), (least + 49, 1, 1), (least + 3, 1, 2), (least + 5, 3, 3)]
    source = PROGRAM.format(
        directory=directory,
        scalars=words(b"".join(bytes(Elements(manifest, "scalar").of(k)) for k in scalars)),
        points=words(b"".join(points)),
        calls="".join(f"sum{sizes};" for sizes in tries),
    )
    expected = [b"ifma"]
    for n, scalar_count, point_count in tries:
        total = law.multiply(sum(drawn(n, scalars[:scalar_count], logarithms[:point_count])) % order, g)
        expected += [b"".join(value.to_bytes(size, "little") for value in total or (0, 0)), b"\xa5"]
    assert bare_metal.boot(bare_metal.build_with_library(source, directory, "n")) == expected
