"""The *entries* (stubs that Go calls) of releases before 0.3.0, which have no vector path and clear no secrets."""

from dataclasses import replace

from ecgen.prove.go.arm64 import ARM64
from ecgen.prove.go.dialect import Duty, GoRules
from ecgen.prove.go.reader import DOT

_AMD64_ARGUMENTS = ("DI", "SI", "DX", "CX", "R8", "R9")
_ARM64_ARGUMENTS = 8


def earlier_dialect(dialect: GoRules) -> GoRules:
    paths = {tag: path for tag, path in dialect.paths.items() if tag in ("adx", "x64", "aarch64")}
    return replace(dialect, paths=paths, entry=_on_arm64 if dialect is ARM64 else _on_amd64)


def _on_arm64(duty: Duty) -> tuple[int, list[str]]:
    """The room was not rounded up to pairs of words."""
    room = duty.versions[0].depth + 8 * len(duty.places[_ARM64_ARGUMENTS:])
    return room + 8 if room else 0, ARM64.entry(replace(duty, clears=False))[1]


def _on_amd64(duty: Duty) -> tuple[int, list[str]]:
    depth, stacked = max(version.depth for version in duty.versions), duty.places[len(_AMD64_ARGUMENTS) :]
    frame = depth + 8 * len(stacked)
    lines = [f"MOVQ {place}, {name}" for place, name in zip(duty.places, _AMD64_ARGUMENTS, strict=False)]
    lines += [f"LEAQ {depth}(SP), R14"] if frame else []
    for index, place in enumerate(stacked):
        lines += [f"MOVQ {place}, AX", f"MOVQ AX, {8 * index}(R14)"]
    for version in duty.versions:
        call = (
            [*duty.call(version, "MOVQ AX"), "RET"]
            if frame or duty.returns
            else [f"JMP {version.symbol}<>(SB)"]
        )
        is_last = version is duty.versions[-1]
        lines += call if is_last else [f"CMPB {DOT}hasADX(SB), $0", "JEQ baseline", *call, "baseline:"]
    return frame, lines
