"""Builds a tiny library with one mutant in it, and runs its public functions on every input that matters."""

import ctypes
import functools
import itertools
import random
import re
from collections import Counter

from ecgen.toolchain.build import Toolchain, run_tool
from support.curves import CurveLibrary, output
from support.kernel_mutants import Mutant, Subject
from support.libraries import generated, scratch
from support.reference import Number
from support.routine_mutants import RoutineSubject

ORIGINAL = Mutant("original", ())


class Edited:
    """The functions of a library in which one symbol has another body. `edited.fe_mul` is the C function."""

    def __init__(self, directory, manifest, symbol, body):
        self.name, folder = manifest["name"], scratch()
        text = (directory / f"{self.name}_x86_64.asm").read_text()
        start, end = _body_of(text, symbol).span(1)
        labels = set(re.findall(r"^\.frame\d+:", text[start:end], re.MULTILINE)) - set(
            body.split()
        )  # for unwinding
        (folder / "m.asm").write_text("\n".join([text[:start], body, *labels, text[end:]]))
        run_tool(["nasm", "-f", "elf64", "-o", folder / "m.o", folder / "m.asm"])
        objects = _compiled(directory / f"{self.name}.c"), folder / "m.o"
        Toolchain().compile("-shared", "-o", folder / "m.so", *objects)
        self.library = ctypes.CDLL(str(folder / "m.so"))

    def __getattr__(self, function):
        return getattr(self.library, f"{self.name}_{function}")


def _body_of(text, symbol):
    return re.search(rf"^{symbol}:\n(.*?)^\.end:", text, re.MULTILINE | re.DOTALL)


@functools.cache
def _compiled(source):
    target = scratch() / "c.o"
    Toolchain(flags=("-O0",)).compile("-c", "-fPIC", "-o", target, source)
    return target


class Survey:
    """Mutants of one library's functions. `find_fault` takes an `Edited`, and returns None if it is right."""

    def __init__(self, find_fault, **options):
        self.find_fault = find_fault
        self.directory, self.manifest = generated(targets=("x86-64",), **options)
        self.subject = functools.cache(self._subject)

    def _subject(self, operation):
        symbol = f"{self.manifest['name']}_x64_{operation}"
        kind = RoutineSubject if self.manifest["kernels"][symbol].get("routine") else Subject
        return kind(self.directory, self.manifest, symbol)

    def fault(self, operation, mutant):
        subject = self.subject(operation)
        if isinstance(subject, RoutineSubject):
            body = subject.body(mutant)
        else:
            body = _body_of(subject.text(mutant), subject.symbol)[1]
        return self.find_fault(Edited(self.directory, self.manifest, subject.symbol, body), self.manifest)

    def run(self, operation, most):
        """Counts the verdicts. Each mutant that the prover accepts must be right."""
        subject, rng = self.subject(operation), random.Random(operation)
        mutants = [x for x in subject.mutants(rng) if not any(" dq " in line for _, line in x.changes)]
        assert subject.objection(ORIGINAL) is None
        counts = Counter()
        for mutant in rng.sample(mutants, min(most, len(mutants))):
            is_accepted = subject.objection(mutant) is None
            counts["accepted" if is_accepted else "rejected"] += 1
            assert not is_accepted or self.fault(operation, mutant) is None, f"{operation}: {mutant}"
        return counts


def _first_difference(pairs):
    return next(
        (f"{what} gives {found}, not {wanted}" for what, found, wanted in pairs if found != wanted), None
    )


def point_fault(tiny, edited, manifest):
    """For a `Tiny` curve over a prime of one byte."""
    lib = CurveLibrary.__new__(CurveLibrary)
    lib.c, lib.manifest, lib.degree, lib.limbs = edited, manifest, 1, manifest["plan"]["fe"]["limbs"]
    lib.part_bytes = lib.size = lib.scalar_bytes = 1
    try:
        return _first_difference(_point_checks(tiny, lib))
    except AssertionError:
        return "a valid point is refused, or a failure leaves bytes that are not 0"


def _point_checks(tiny, lib):
    law, order, p = tiny.law, tiny.order, tiny.law.p
    generator = tuple(int(value[0], 0) for value in lib.manifest["curve"]["generator"])
    group = [law.identity, *itertools.accumulate([generator] * (order - 1), law.add)]
    for k, logarithm in itertools.product([*range(order + 2), 255], (0, 1, 2, order - 1)):
        wanted = (1, group[k * logarithm % order]) if k < order else (0, law.identity)
        point = lib.blank()
        lib.c.point_double(point, lib.point(group[logarithm * pow(2, -1, order) % order]))  # its Z is not 1
        yield ("point_mul", k, logarithm), lib.result("point_mul", lib.scalar(k), point), wanted
        if logarithm == 1:
            yield ("point_mul_base", k), lib.result("point_mul_base", lib.scalar(k)), wanted
    for i, j in itertools.product((0, 1, 2, order - 1), repeat=2):
        first, second = lib.point(group[i]), lib.point(group[j])
        yield ("point_sub", i, j), lib.result("point_sub", first, second)[1], group[(i - j) % order]
        yield ("point_equal", i, j), lib.c.point_equal(first, second), i == j
    near = {
        ((x + dx) % 256, (y + dy) % 256)
        for x, y in tiny.points
        for dx, dy in ((0, 0), (0, 1), (p, 0), (0, p))
    }
    for xy in sorted(near):
        wanted = (1, xy) if xy in group else (0, law.identity)
        yield ("point_from_bytes", xy), lib.result("point_from_bytes", bytes(xy)), wanted
        if xy in group or xy not in tiny.points:
            shared = group[3 * tiny.cofactor * group.index(xy) % order] if xy in group else None
            yield ("ecdh", xy), lib.ecdh(3, xy), None if shared == law.identity else shared
    decoded = {_compressed(law, point): point for point in group if point}
    for encoding, point in decoded.items():
        yield ("point_compress", point), lib.compress(lib.point(point)), (1, encoding)
    length = len(next(iter(decoded)))
    flips = (int.from_bytes(x, "little") ^ 1 << bit for x in decoded for bit in range(8 * length))
    for encoding in [*decoded, *(number.to_bytes(length, "little") for number in flips)]:
        wanted = (1, decoded[encoding]) if encoding in decoded else (0, law.identity)
        yield ("point_decompress", encoding), lib.result("point_decompress", encoding), wanted
    if law.model == "weierstrass":
        known = decoded | {bytes([4, *point]): point for point in group if point}
        others = (x + bytes(more) for x in known for more in (1, 2, 3, 4))
        for x in [*known, *others, *(bytes([6, *group[1]])[:n] for n in range(4))]:
            wanted = (1, known[x]) if x in known else (0, law.identity)
            yield ("point_from_sec1", x), lib.result("point_from_sec1", x, ctypes.c_size_t(len(x))), wanted


def _compressed(law, point):
    x, y = point
    if law.model == "weierstrass":
        return bytes([2 + y % 2, x])
    return bytes([y, x % 2 << 7]) if law.p > 127 else bytes([y | x % 2 << 7])


def field_fault(edited, manifest):
    """For F_p and F_{p^2}, where p has one byte."""
    return _first_difference(
        check for kind in ("fe", "fe2") for check in _field_checks(edited, manifest, kind)
    )


def _field_checks(c, manifest, kind):
    p, degree = int(manifest["plan"][kind]["prime"], 0), manifest["plan"][kind]["degree"]
    elements = [Number(p, parts) for parts in itertools.product(range(p), repeat=degree)]

    def is_odd(x):
        return next((part % 2 for part in x.parts if part), 0)

    def call(function, *arguments):
        return getattr(c, f"{kind}_{function}")(*arguments)

    def stored(x):
        words = output(8 * degree)
        return words if call("from_be_bytes", words, bytes(x.parts[::-1])) == 1 else output(8 * degree)

    def value(words):
        call("to_be_bytes", out := output(degree), words)
        return Number(p, tuple(out.raw[::-1]))

    roots = {x * x: x for x in elements if not is_odd(x)}
    for x in elements:
        wanted = (1, roots[x]) if x in roots else (0, elements[0])
        yield (kind, "sqrt", x), (call("sqrt", root := stored(x), root), value(root)), wanted
        yield (kind, "is_square", x), call("is_square", stored(x)), x in roots
        call("pow", power := output(8 * degree), stored(x), b"\x3a\xc5\x71", ctypes.c_size_t(3))
        yield (kind, "pow", x), value(power), x**0x71C53A
        yield (kind, "is_zero", x), call("is_zero", stored(x)), not x
        yield (kind, "equal", x), call("equal", stored(x), stored(x * x)), x == x * x
