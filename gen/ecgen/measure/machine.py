"""Describes this machine, and says which of a library's paths (its implementations, such as adx) run on it."""

import platform
from collections.abc import Sequence

from ecgen.errors import InputError
from ecgen.targets.core.base import Target
from ecgen.targets.registry import VECTOR_TARGETS
from ecgen.targets.x86.scalar import ADX, BASELINE
from ecgen.toolchain.host import cpu_information, runs_here


def require_supported_machine() -> None:
    system, processor = platform.system(), platform.machine()
    if (system, processor) != ("Linux", "x86_64"):
        raise InputError(f"measuring needs Linux on x86-64, and this is {system} on {processor}")


def cpu_name() -> str:
    """The processor's name with its family and model, as virtual machines give vague names."""
    name, family, model = map(cpu_information, ("model name", "cpu family", "model"))
    return f"{name} (family {family}, model {model})" if name else "an unknown CPU"


def lowest_unshared_rate() -> float:
    """Additions per cycle below which the core must be shared, as a busy sibling thread takes half its adders.

    Every core with ADX has three adders or more, and AMD's have six from Zen 5 on.
    """
    is_zen5 = cpu_information("vendor_id") == "AuthenticAMD" and int(cpu_information("cpu family") or 0) >= 26
    return 4.0 if is_zen5 else 2.8


def has_adx() -> bool:
    return runs_here(ADX)


def native_target() -> Target:
    """The scalar path that a library's dispatch picks here."""
    return ADX if has_adx() else BASELINE


def scalar_target(paths: Sequence[Target]) -> Target:
    """The fastest of these paths that is assembly for this CPU."""
    for target in (native_target(), BASELINE):
        if target in paths:
            return target
    names = ", ".join(target.name for target in paths)
    raise InputError(f"none of the paths {names} is assembly for this CPU; leave --target out")


def fastest_paths(vector_paths: Sequence[Target]) -> tuple[str, ...]:
    """The scalar path that dispatch picks here, and those of the vector paths that this CPU has."""
    return default_path(), *(target.name for target in vector_paths if runs_here(target))


def default_path() -> str:
    return native_target().name


def require_path(path: str | None) -> None:
    if path == "adx" and not has_adx():
        raise InputError(f"{cpu_name()} lacks ADX or BMI2, so the adx path cannot run; use --path x86-64")
    for target in VECTOR_TARGETS:
        if path == target.name and not runs_here(target):
            raise InputError(f"{cpu_name()} cannot run the {path} path; leave --path out")
