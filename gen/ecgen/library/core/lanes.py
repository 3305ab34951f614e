"""What the manifest and `ecgen explain` say of the kernels in lanes."""

from collections.abc import Iterable, Sequence

from ecgen.compile.definitions import Definition, LaneKernel
from ecgen.library.core.kernels import KernelSet
from ecgen.statements.lanes import LaneLayout
from ecgen.targets.core.vectors import VectorTarget

_WORTHWHILE = 0.95  # of the rival's time; the model of lanes is that of the slowest processors already


def refuse(kernels: KernelSet, loop: str, reason: str, paths: Iterable[str] = ()) -> None:
    """Keeps the reason why a loop stays out of lanes on these paths, which are by default all."""
    for path in paths or (target.name for target in kernels.vector_paths):
        kernels.lane_verdicts.setdefault(loop, {})[path] = {"used": False, "reason": reason}


def most_cycles(rival_cycles: float) -> float:
    """The longest modelled time with which a loop in lanes is still used."""
    return _WORTHWHILE * rival_cycles


def pays(kernels: KernelSet, loop: str, path: str, how: str, ratio: float) -> bool:
    """Whether a loop that takes this share of its rival's time is used. Keeps the verdict."""
    reason = f"{how}; modelled at {ratio:.2f} of the time without"
    kernels.lane_verdicts.setdefault(loop, {})[path] = {"used": ratio <= _WORTHWHILE, "reason": reason}
    return ratio <= _WORTHWHILE


def describe_layouts(
    definitions: Iterable[Definition], targets: Sequence[VectorTarget]
) -> dict[str, dict[str, LaneLayout]]:
    """By each path's tag, and then by loop."""
    layouts: dict[str, dict[str, LaneLayout]] = {target.tag: {} for target in targets}
    for definition in definitions:
        if isinstance(definition, LaneKernel):
            layouts[definition.target.tag] |= definition.layouts
    return layouts
