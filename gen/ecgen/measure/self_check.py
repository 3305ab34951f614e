"""Measures things whose answers are known, to show how far this machine's figures can be trusted."""

from typing import Any

from ecgen.library.options import Options
from ecgen.measure.candidates import flatten, function_candidates
from ecgen.measure.harness import SOURCES, Candidate, open_harness
from ecgen.measure.loops import MODES
from ecgen.measure.statistics import RESOLUTION, Estimate
from ecgen.measure.subject import generated_subject
from ecgen.progress import Report

_CHAIN_LENGTH, _IMUL_LATENCY = 100, 3  # as in known_latency.c
_CHAIN_TOLERANCE = 0.03


def self_check(options: Options, path: str | None, seconds: float, report: Report) -> dict[str, Any]:
    with open_harness(report) as harness:
        subject = generated_subject(harness, options, path, ["fe_mul", "fe2_mul"])
        product = "fe2_mul" if "fe2" in subject.fields else "fe_mul"
        # Each call links its own shared object, with its own copy of the library.
        first, second = (function_candidates(harness, subject, [product]) for _ in range(2))
        known = harness.link(SOURCES / "known_latency.c")
        chain = Candidate("the imul chain", known, "multiplication_chain", operations=_CHAIN_LENGTH)
        measurement = harness.measure([chain, *flatten([first, second])], seconds)
    checks = [_check("cycles per dependent imul", measurement[chain].cycles, _IMUL_LATENCY, _CHAIN_TOLERANCE)]
    for mode in MODES:
        quotient = measurement.ratio(first[product][mode], second[product][mode])
        checks.append(_check(f"two copies of {product}, {mode}", quotient, 1, RESOLUTION))
    return {
        "ok": all(check["ok"] for check in checks),
        "conditions": measurement.conditions(),
        "warnings": measurement.warnings,
        "checks": checks,
    }


def _check(name: str, measured: Estimate, expected: float, tolerance: float) -> dict[str, Any]:
    ok = measured.reliable and abs(measured.value / expected - 1) <= tolerance
    return {
        "check": name,
        "measured": measured.to_json(),
        "expected": expected,
        "tolerance": tolerance,
        "ok": ok,
    }
