"""Decides whether a loop gains enough from vector lanes, and keeps why, for the manifest and `ecgen explain`."""

from collections.abc import Iterable, Sequence

from ecgen.compile.definitions import Definition, LaneKernel
from ecgen.library.core.kernels import KernelSet
from ecgen.statements.lanes import LaneLayout
from ecgen.targets.core.vectors import VectorTarget

_WORTHWHILE = 0.95  # of the time without lanes; close to 1, as lanes are modelled on the slowest CPUs


def refuse(kernels: KernelSet, loop: str, reason: str, paths: Iterable[str] = ()) -> None:
    """Keeps the reason why a loop stays out of lanes on these paths, which are by default all."""
    for path in paths or (target.name for target in kernels.vector_paths):
        kernels.lane_verdicts.setdefault(loop, {})[path] = {"used": False, "reason": reason}


def most_cycles(rival_cycles: float) -> float:
    """The longest modelled time with which a loop in lanes is still used."""
    return _WORTHWHILE * rival_cycles


def pays(kernels: KernelSet, loop: str, path: str, how: str, ratio: float) -> bool:
    """Whether lanes are used for a loop that takes `ratio` times its scalar time in them. Records the answer."""
    reason = f"{how}; modelled at {ratio:.2f} of the time without"
    kernels.lane_verdicts.setdefault(loop, {})[path] = {"used": ratio <= _WORTHWHILE, "reason": reason}
    return ratio <= _WORTHWHILE


def describe_layouts(
    definitions: Iterable[Definition], targets: Sequence[VectorTarget]
) -> dict[str, dict[str, LaneLayout]]:
    """How each loop's values lie in lanes, for the prover: by the path's `tag`, and then by the loop's name."""
    layouts: dict[str, dict[str, LaneLayout]] = {target.tag: {} for target in targets}
    for definition in definitions:
        if isinstance(definition, LaneKernel):
            layouts[definition.target.tag] |= definition.layouts
    return layouts
