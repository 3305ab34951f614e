"""Every architecture and path. A new processor is one entry here."""

from ecgen.targets.aarch64.architecture import AARCH64
from ecgen.targets.c.target import PORTABLE
from ecgen.targets.core.base import Architecture, StyleSetting, Target
from ecgen.targets.core.vectors import VectorTarget
from ecgen.targets.x86.architecture import X86_64
from ecgen.targets.x86.vector.targets import AVX2, IFMA

ARCHITECTURES: tuple[Architecture, ...] = (X86_64, AARCH64)
TARGETS: tuple[Target, ...] = (
    *(target for architecture in ARCHITECTURES for target in architecture.targets),
    PORTABLE,
)
VECTOR_TARGETS: tuple[VectorTarget, ...] = (AVX2, IFMA)  # each extends a scalar path; the best is last
BY_NAME = {target.name: target for target in (*TARGETS, *VECTOR_TARGETS)}
SETTINGS: dict[str, StyleSetting] = {
    name: setting for target in TARGETS for name, setting in target.settings.items()
}
RESERVABLE = tuple(register for architecture in ARCHITECTURES for register in architecture.reservable)


def leading() -> Target:
    """The path whose costs choose how elements are stored and which algorithm runs, as all paths must do alike."""
    return TARGETS[0]
