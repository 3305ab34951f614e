"""Keeps a default that was measured on one CPU from slowing others, as far as llvm-mca's models can tell."""

from collections.abc import Hashable, Sequence

from ecgen.measure.lone_kernels import LoneKernel
from ecgen.measure.modelled.kernels import modelled

CORES = ("skylake", "icelake-server", "alderlake")
MOST_OVER_PLAIN = 1.05


class OtherCores:
    """Refuses a variant that is over 5% slower on a modelled core than `plain`, the kernel with no tuned choice."""

    def __init__(self, plain: LoneKernel, cores: Sequence[str] = CORES) -> None:
        self._limits = {core: MOST_OVER_PLAIN * modelled(plain, core).cycles for core in cores}
        self._verdicts: dict[Hashable, bool] = {plain.code: True}

    def accept(self, kernel: LoneKernel) -> bool:
        if kernel.code not in self._verdicts:
            limits = self._limits.items()
            self._verdicts[kernel.code] = all(modelled(kernel, core).cycles <= most for core, most in limits)
        return self._verdicts[kernel.code]
