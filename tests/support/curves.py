"""Calls a built curve library on integers, and a textbook group law that shares no code with ecgen."""

import ctypes
import functools
import json
from pathlib import Path

from support.curve_reference import CURVES, curve_row, number
from support.libraries import PATHS, Built, generated, shared_folder

VECTORS = json.loads((Path(__file__).parents[1] / "data" / "vectors.json").read_text())["curves"]
WHOLE = ("curve25519", "p256", "ed25519")  # one curve of each model is generated and proved with every path
# The exhaustive tests run every path of every built-in curve, so they share whole libraries. conftest.py sets this.
is_exhaustive_test = False


def output(size):
    return (ctypes.c_char * size).from_buffer_copy(b"\xa5" * size)


@functools.cache
def _blank_point(words):
    return (ctypes.c_uint64 * words)(*[0xA5] * words)


def flat(value):
    """An element is an integer, or (real, imaginary)."""
    return value if isinstance(value, tuple) else (value,)


class CurveLibrary:
    """Points go in and out as affine pairs. The Weierstrass identity is None."""

    def __init__(self, directory, manifest, path=PATHS[0], **build):
        self.c, self.manifest = Built(directory, manifest, path, **build), manifest
        plan = manifest["plan"]
        self.part_bytes, self.scalar_bytes = plan["fe"]["bytes"], plan["scalar"]["bytes"]
        self.degree = 2 if len(manifest["curve"]["generator"][0]) == 2 else 1
        self.size = self.part_bytes * self.degree
        self.limbs = plan["fe"]["limbs"] * self.degree

    def blank(self):
        pattern = _blank_point(3 * self.limbs)
        return type(pattern).from_buffer_copy(pattern)

    def scalar(self, k):
        return k.to_bytes(self.scalar_bytes, "little")

    def encode(self, xy):
        return b"".join(part.to_bytes(self.part_bytes, "little") for value in xy for part in flat(value))

    def decode(self, data):
        step = self.part_bytes
        if self.degree == 1:
            return int.from_bytes(data[:step], "little"), int.from_bytes(data[step:], "little")
        parts = [int.from_bytes(data[i : i + step], "little") for i in range(0, len(data), step)]
        return tuple(parts[:2]), tuple(parts[2:])

    def point(self, xy):
        point = self.blank()
        if xy is None:
            self.c.point_identity(point)
        else:
            assert self.c.point_from_bytes(point, self.encode(xy)) == 1
        return point

    def affine(self, point):
        out = output(2 * self.size)
        if self.c.point_to_bytes(out, point):
            return self.decode(out.raw)
        assert not any(out.raw)
        return None

    def result(self, function, *arguments):
        """What a function returns, and the point that it writes."""
        point = self.blank()
        return getattr(self.c, function)(point, *arguments), self.affine(point)

    def compress(self, point):
        out = output(self.manifest["functions"][f"{self.c.name}_point_compress"]["arguments"][0]["length"])
        return self.c.point_compress(out, point), out.raw

    def ecdh(self, k, xy):
        """None for a failure."""
        out = output(2 * self.size)
        if self.c.ecdh(out, self.scalar(k), self.encode(xy)):
            return self.decode(out.raw)
        assert not any(out.raw)
        return None

    def on_u(self, function, *numbers):
        """For dh, dh_public and ladder."""
        out = output(self.size)
        status = getattr(self.c, function)(out, *(n.to_bytes(self.size, "little") for n in numbers))
        assert function != "dh" or status == any(out.raw)
        return int.from_bytes(out.raw, "little")


def generated_for(curve, path=PATHS[0], **options):
    """A library that has this path, and no other unless it is one of those that are generated whole."""
    is_whole = curve in (CURVES if is_exhaustive_test else WHOLE) and not options
    return generated(curve=str(curve), **{"targets": () if is_whole else (path,)} | options)


_LIBRARIES = {}


def library(curve, path=PATHS[0], **options):
    directory, manifest = generated_for(curve, path, **options)
    if (directory, path) not in _LIBRARIES:
        _LIBRARIES[directory, path] = CurveLibrary(directory, manifest, path)
    return _LIBRARIES[directory, path]


def curve_file(text, name="mine", **scripts):
    """The same text gives the same path, so that tests share the curve's libraries. Treat it as read-only."""
    with shared_folder((text, name, scripts)) as folder:
        if not folder.exists():
            folder.mkdir()
            for stem, script in scripts.items():
                (folder / f"{stem}.mpl").write_text(script)
            (folder / f"{name}.toml").write_text(text)
    return folder / f"{name}.toml"


class Law:
    """y^2 = x^3 + a2 x^2 + a4 x + a6, scaled by B on the left, or else an Edwards curve. None is infinity."""

    def __init__(self, model, prime, a=0, b=0, d=0, A=0, B=1):
        self.model, self.p, self.a, self.d, self.B = model, prime, a, d, B
        self.a2, self.a4, self.a6 = (A, 1, 0) if model == "montgomery" else (0, a, b)
        self.identity = (0, 1) if model == "edwards" else None

    @classmethod
    def of(cls, name):
        row = curve_row(name)
        return cls(row["model"], number(row["prime"]), **{k: number(row[k]) for k in "abdA" if k in row})

    def contains(self, x, y):
        if self.model == "edwards":
            return (self.a * x * x + y * y - 1 - self.d * x * x * y * y) % self.p == 0
        return (self.B * y * y - x**3 - self.a2 * x * x - self.a4 * x - self.a6) % self.p == 0

    def affine_points(self):
        p, roots, found = self.p, {}, []
        for y in range(p):
            roots.setdefault(y * y % p, []).append(y)
        for x in range(p):
            top, bottom = (
                (1 - self.a * x * x, 1 - self.d * x * x)
                if self.model == "edwards"
                else (x**3 + self.a2 * x * x + self.a4 * x + self.a6, self.B)
            )
            candidates = roots.get(top * pow(bottom, -1, p) % p, ()) if bottom % p else range(p)
            found += [(x, y) for y in candidates if self.contains(x, y)]
        return found

    def negate(self, point):
        if self.model == "edwards":
            return -point[0] % self.p, point[1]
        return point and (point[0], -point[1] % self.p)

    def add(self, first, second):
        """On an Edwards curve, only for points of odd order."""
        p = self.p
        if first is None or second is None:
            return first or second
        (x1, y1), (x2, y2) = first, second
        if self.model == "edwards":
            t = self.d * x1 * x2 * y1 * y2
            return (x1 * y2 + y1 * x2) * pow(1 + t, -1, p) % p, (y1 * y2 - self.a * x1 * x2) * pow(
                1 - t, -1, p
            ) % p
        if x1 != x2:
            slope = (y2 - y1) * pow(x2 - x1, -1, p)
        elif (y1 + y2) % p:
            slope = (3 * x1 * x1 + 2 * self.a2 * x1 + self.a4) * pow(2 * self.B * y1, -1, p)
        else:
            return None
        x3 = (self.B * slope * slope - self.a2 - x1 - x2) % p
        return x3, (slope * (x1 - x3) - y1) % p

    def multiply(self, k, point):
        result = self.identity
        for bit in f"{k:b}":
            result = self.add(result, result)
            result = self.add(result, point) if bit == "1" else result
        return result

    def multiply_anywhere(self, k, point):
        """For any affine point, if the result is affine. An Edwards point takes the way over a Montgomery curve."""
        if self.model != "edwards":
            return self.multiply(k, point)
        p, (x, y) = self.p, point
        if x == 0:
            return (0, pow(y, k, p))
        over_gap, u = pow(self.a - self.d, -1, p), (1 + y) * pow(1 - y, -1, p) % p
        form = Law("montgomery", p, A=2 * (self.a + self.d) * over_gap, B=4 * over_gap)
        product = form.multiply(k, (u, u * pow(x, -1, p) % p))
        if product in (None, (0, 0)):
            return (0, 1) if product is None else (0, p - 1)
        u, v = product
        return u * pow(v, -1, p) % p, (u - 1) * pow(u + 1, -1, p) % p
