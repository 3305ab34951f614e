"""Builds the timing loops of scalar multiplications, with their inputs and the results that Python expects."""

import random
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ecgen.curve.catalogue import load_curve
from ecgen.curve.models import Point
from ecgen.curve.parameters import Curve
from ecgen.errors import CheckError
from ecgen.measure.harness import Candidate, Harness
from ecgen.measure.loops import SETS, VARTIME_SETS
from ecgen.measure.peers.builds import ADAPTERS, Build
from ecgen.measure.peers.rows import CurveWork
from ecgen.measure.subject import Subject

_GENERATED_ADAPTERS = {
    "point_mul_many_vartime": "ecgen_many.h",
    "curve_point_mul_double_vartime": "ecgen_verify.h",
}


@dataclass(frozen=True)
class _Input:
    """The `struct input` of curve_loop.c."""

    k: int
    base_k: int  # the generator's scalar in a double multiplication; in a sum of many terms, see `_answer`
    point: Point


def generated_build(subject: Subject, work: CurveWork) -> Build:
    adapter = (
        "ecgen_batch.h" if work.instances > 1 else _GENERATED_ADAPTERS.get(work.function, "ecgen_curve.h")
    )
    macros = (f'-DHEADER="{subject.header}"', f"-DN(name)={subject.prefix}_##name")
    return Build(subject.label, ADAPTERS / adapter, (*macros, *subject.link_arguments), subject.toolchain)


def loop_arguments(work: CurveWork, adapter: Path, folder: Path) -> tuple[str | Path, ...]:
    """What a compiler needs for the loop. Its inputs are written into the folder."""
    (folder / "inputs.h").write_text(_inputs_header(work))
    macros = (
        f'-DADAPTER="{adapter}"',
        f"-DWORK_{work.function.upper()}",
        f"-DBYTES={_size(load_curve(work.curve).prime)}",
    )
    return *macros, "-iquote", folder, ADAPTERS / "curve_loop.c"


def first_answer(work: CurveWork) -> bytes:
    return _answer(work, _inputs(work)[0])


def curve_candidate(harness: Harness, work: CurveWork, build: Build, label: str) -> Candidate:
    arguments = loop_arguments(work, build.adapter, harness.new_folder())
    shared_object = harness.link(*arguments, *build.link_arguments, toolchain=build.toolchain)
    return Candidate(label, shared_object, "curve_loop", task=work, operations=work.instances)


def check_against_integers(harness: Harness, work: CurveWork, candidate: Candidate) -> None:
    """Refuses a loop whose results are not Python's. It reports one point for each input that it has reached."""
    (reported,) = harness.results([candidate])
    expected = b""
    for given in _inputs(work):
        expected += _answer(work, given)
        if len(expected) >= len(reported):
            break
    if reported != expected:
        raise CheckError(
            f"{candidate.label} and Python's integers compute different results, so nothing was timed"
        )


def _size(modulus: int) -> int:
    return -(-modulus.bit_length() // 8)


def _scalar_size(curve: Curve) -> int:
    return _size(curve.prime if curve.dh else curve.order)


def _encode(curve: Curve, point: Point, only_x: bool = False) -> bytes:
    coordinates = point.xy[:1] if curve.dh or only_x else point.xy
    return b"".join(
        part.to_bytes(_size(curve.prime), "little") for value in coordinates for part in value.parts
    )


@cache
def _inputs(work: CurveWork) -> list[_Input]:
    curve, rng = load_curve(work.curve), random.Random(1)
    limit = 256 ** _scalar_size(curve) if curve.dh else curve.order
    point = step = curve.multiply(rng.randrange(1, curve.order))
    inputs = []
    sets = VARTIME_SETS if work.function.endswith("_vartime") else SETS
    for _ in range(work.instances if work.terms > 1 or work.instances > 1 else sets):
        inputs.append(_Input(rng.randrange(1, limit), rng.randrange(1, limit), point))
        point = curve.equation.add(point, step)
    return inputs


def _inputs_header(work: CurveWork) -> str:
    curve, inputs = load_curve(work.curve), _inputs(work)
    size = _scalar_size(curve)

    def initialiser(given: _Input) -> str:
        members = given.k.to_bytes(size, "little"), given.base_k.to_bytes(size, "little")
        arrays = (",".join(map(str, member)) for member in (*members, _encode(curve, given.point)))
        return "{" + ",".join(f"{{{array}}}" for array in arrays) + "}"

    macros = {
        "SETS": len(inputs) // work.instances,
        "INSTANCES": work.instances,
        "SCALAR_BYTES": size,
        "POINT_BYTES": len(_encode(curve, curve.generator)),
        "RESULT_BYTES": len(_encode(curve, curve.generator, _gives_only_x(work))),
        "TERMS": work.terms,
        "INPUTS": ",".join(map(initialiser, inputs)),
    }
    return "".join(f"#define {name} {value}\n" for name, value in macros.items())


def _gives_only_x(work: CurveWork) -> bool:
    """Whether the work's result is compared by x alone, as the peer computes no y."""
    return work.function == "batch_ecdh"


@cache
def _answer(work: CurveWork, given: _Input) -> bytes:
    curve, k, point = load_curve(work.curve), given.k, given.point
    if curve.dh:
        k = curve.dh.clamp(k)
        if work.function.endswith("dh_public"):
            point = curve.equation.lift(curve.field(curve.dh.base_u))[0]
    if work.function == "point_batch_mul_base_scalar":
        point = curve.generator
    base_k = given.base_k if work.function.endswith("mul_double_vartime") else 0
    if work.function == "point_mul_many_vartime":  # term i is k * base_k^i times (point + i * generator)
        scalars = [k * pow(given.base_k, i, curve.order) for i in range(work.terms)]
        k, base_k = (
            sum(scalars) % curve.order,
            sum(i * scalar for i, scalar in enumerate(scalars)) % curve.order,
        )
    product = curve.multiply(k * curve.cofactor if work.function.endswith("ecdh") else k, point)
    return _encode(
        curve, curve.equation.add(product, curve.multiply(base_k)) if base_k else product, _gives_only_x(work)
    )
