"""Compiles a vector target's own code: kernels in vector lanes, and the routines (loops of calls) that use them."""

from collections.abc import Mapping
from dataclasses import replace

from ecgen.compile import passes
from ecgen.compile.code import Compiled, CompiledLanes
from ecgen.compile.compiler import Compiler
from ecgen.compile.definitions import Definition, LaneCode, LaneKernel, RoutineDefinition, WordKernel
from ecgen.targets.core.base import Target
from ecgen.targets.core.vectors import VectorTarget


class VectorCompiler(Compiler):
    target: VectorTarget

    def version_of(
        self, definition: Definition, done: Mapping[str, Mapping[Target, Compiled]]
    ) -> Compiled | None:
        """This target's own code, if any. `done` has each callee's versions: scalar ones first, the best leading."""
        match definition:
            case LaneKernel(target=self.target):
                return self._kernel(definition, definition.code)
            case WordKernel() if definition.in_lanes and self.target.scans:
                return self._kernel(definition, definition.in_lanes(self.target.scans))
            case RoutineDefinition():
                for routine in (*definition.packed, definition.routine):
                    found = {name: code for name in routine.callees if (code := self._version(done[name]))}
                    gains = any(code.target is self.target for code in found.values())
                    if gains and len(found) == len(routine.callees):
                        return self.link(replace(definition, routine=routine), found)
        return None

    def _version(self, versions: Mapping[Target, Compiled]) -> Compiled | None:
        """The version that this target calls: its own, or else the best that needs no further instructions."""
        usable = [target for target in versions if target.cpu_flags <= self.target.cpu_flags]
        vectors = [target for target in usable if isinstance(target, VectorTarget)]
        return versions[vectors[-1] if vectors else usable[0]] if usable else None

    def _kernel(self, definition: LaneKernel | WordKernel, code: LaneCode) -> CompiledLanes:
        symbol, target, is_local = f"{self.prefix}_{definition.name}", self.target, definition.is_local
        vectors, pipes = code.unit.processor, code.unit.pipes
        lanes = CompiledLanes(
            symbol, target, vectors, self.abi, not is_local, definition.field, is_local, code, vectors, pipes
        )
        passes.lower(lanes)
        return lanes
