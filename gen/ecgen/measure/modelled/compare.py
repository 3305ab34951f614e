"""The rows of `ecgen compare --modelled`. The peer is s2n-bignum's `_alt` code, which is meant for fast multipliers."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from ecgen.emit.generate import generate
from ecgen.library.options import Options
from ecgen.measure.modelled.cycles import CORES, FRESH_ARGUMENTS, instructions_of, model, require_model
from ecgen.measure.modelled.executed import cross_toolchain, executed_instructions, require_emulator
from ecgen.measure.peers.builds import S2N_AFFINE, S2N_FIELDS, s2n_sources
from ecgen.measure.peers.rows import FIELDS, PRODUCTS, S2N, CurveWork, FieldWork, PeerRow
from ecgen.progress import Report, silent
from ecgen.targets.aarch64.architecture import AARCH64

CORES_IN_MEAN = ("V1", "V2")  # N1's multiplier is slow, and other methods suit it

ROWS = (
    *(
        PeerRow(
            f"{field}-{operation}",
            f"{title} {word}",
            FieldWork(prime, f"fe_{operation}", "throughput"),
            S2N,
        )
        for field, (prime, title) in FIELDS.items()
        for operation, word in PRODUCTS.items()
        if prime in S2N_FIELDS
    ),
    PeerRow("x25519-dh", "X25519", CurveWork("curve25519", "dh"), S2N),
    PeerRow("p256-point", "P-256 variable base", CurveWork("p256", "point_mul"), S2N),
)


def compare(rows: Sequence[PeerRow], report: Report = silent) -> dict[str, Any]:
    for require in (cross_toolchain, require_model, require_emulator):
        require()
    s2n_sources(report)  # downloads them, if need be
    products, multiplications = [], []
    for row in rows:
        report(f"Modelling {row.name}")
        described: dict[str, Any] = {"name": row.name, "work": row.title}
        with tempfile.TemporaryDirectory(prefix="ecgen-") as scratch:
            if isinstance(row.work, FieldWork):
                products.append(described | _product(row.work, Path(scratch)))
            else:
                multiplications.append(described | _multiplication(row.work, Path(scratch)))
    is_whole = len(products) == sum(isinstance(row.work, FieldWork) for row in ROWS)
    return {
        "modelled": True,
        "products": products,
        "geometric_mean": _means(products) if is_whole else None,
        "scalar_multiplications": multiplications,
    }


def _means(products: Sequence[dict[str, Any]]) -> dict[str, Any]:
    def mean(key: str) -> float:
        return geometric_mean(product[key][core]["ratio"] for product in products for core in CORES_IN_MEAN)

    return {
        "ratio": mean("cores"),
        "with_fresh_arguments": mean("with_fresh_arguments"),
    }


def _peer_sources(folder: str, function: str) -> tuple[str | Path, ...]:
    root, includes = s2n_sources(silent)
    return *includes, root / "arm" / folder / f"{function}.S"


def _generated(function: str, scratch: Path, **subject: Any) -> Path:
    only = (function, "point_from_bytes", "point_to_bytes") if function == "point_mul" else (function,)
    targets = tuple(target.name for target in AARCH64.targets)
    return generate(Options(name="n", only=only, targets=targets, **subject), scratch / "n")[0]


def _pair(own: float, peer: float) -> dict[str, float]:
    return {"ecgen": own, "peer": peer, "ratio": own / peer}


def _product(work: FieldWork, scratch: Path) -> dict[str, Any]:
    def code(symbol: str, *sources: str | Path) -> list[str]:
        cross_toolchain().compile("-c", "-o", scratch / "code.o", *sources)
        return instructions_of(scratch / "code.o", symbol)

    folder, names = S2N_FIELDS[work.prime]
    name = f"bignum_{names[work.function.removeprefix('fe_').upper()]}"
    own = code(
        f"n_aarch64_{work.function}", _generated(work.function, scratch, prime=work.prime) / "n_aarch64.S"
    )
    alt, twin = (code(symbol, *_peer_sources(folder, symbol)) for symbol in (f"{name}_alt", name))

    def cycles(other: list[str], core: str, start: Sequence[str] = ()) -> dict[str, float]:
        cpu = f"neoverse-{core.lower()}"
        return _pair(*(model([*start, *lines], "aarch64", cpu).cycles for lines in (own, other)))

    return {
        "instructions": _pair(len(own), len(alt)),
        "cores": {core: cycles(alt, core) for core in CORES},
        "with_fresh_arguments": {core: cycles(alt, core, FRESH_ARGUMENTS) for core in CORES_IN_MEAN},
        "karatsuba_twin_on_n1": cycles(twin, "N1"),
    }


def _multiplication(work: CurveWork, scratch: Path) -> dict[str, Any]:
    library = _generated(work.function, scratch, curve=work.curve)
    macros = (f'-DHEADER="{library / "n.h"}"', "-DN(name)=n_##name")
    own = executed_instructions(
        work, "ecgen_curve.h", (*macros, library / "n.c", library / "n_aarch64.S"), scratch
    )
    folder, name = S2N_AFFINE[work]
    sources = (f"-DSCALARMUL={name}_alt", *_peer_sources(folder, f"{name}_alt"))
    return {"instructions": _pair(own, executed_instructions(work, "s2n_affine.h", sources, scratch))}
