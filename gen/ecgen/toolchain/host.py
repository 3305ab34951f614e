"""What the processor at hand is, and which paths it can run."""

import functools
import platform
from pathlib import Path

from ecgen.targets.core.base import Target
from ecgen.targets.core.vectors import VectorTarget
from ecgen.targets.registry import ARCHITECTURES


@functools.cache
def cpu_information(key: str) -> str:
    """An entry of Linux's /proc/cpuinfo. It is empty on other systems."""
    try:
        lines = Path("/proc/cpuinfo").read_text().splitlines()
    except OSError:
        return ""
    pairs = (line.partition(":") for line in lines)
    return next((value.strip() for name, _, value in pairs if name.strip() == key), "")


def lacking_features(target: Target) -> set[str]:
    """The CPU features that the path needs and this processor is known to lack."""
    flags = cpu_information("flags")
    return set(target.cpu_flags).difference(flags.split()) if flags else set()


def runs_here(target: Target) -> bool:
    if target.processor is None:
        return True
    scalar = target.scalar if isinstance(target, VectorTarget) else target
    machines = next(family.machines for family in ARCHITECTURES if scalar in family.targets)
    return platform.machine().lower() in machines and not lacking_features(target)
