"""Makes the ports (see ports.py) of one field's kernels, and applies a formula for one instance to each group."""

from collections.abc import Callable, Sequence
from itertools import islice

from ecgen.prove.core.algebra import Algebra, Parts
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedLibrary
from ecgen.prove.core.memory import Role, SpecifiedArgument
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.specification import Values, on_elements
from ecgen.prove.instances.ports import Batch, BatchPort, Resting, batch


def for_each_group(ports: Sequence[BatchPort], values: Values) -> Values:
    """Applies `values` to each group's inputs. A port with one group, such as a shared one, serves them all."""

    def each(residues: Residues, stored: list[Residue]) -> list[Residue]:
        groups, rest = max(port.groups for port in ports), iter(stored)
        given = [
            [list(islice(rest, port.single.parts)) for _ in range(port.groups)]
            for port in ports
            if port.single.role != "output"
        ]
        results = [
            iter(values(residues, [part for port in given for part in port[group % len(port)]]))
            for group in range(groups)
        ]
        written = (port.single.parts for port in ports if port.single.role != "input")
        return [part for parts in written for result in results for part in islice(result, parts)]

    return each


class PortMaker:
    """For the field `kind`, and kernels that take this many groups of instances in one call."""

    def __init__(self, manifest: StatedLibrary, path: str, kind: str, groups: int) -> None:
        self.manifest, self.field, self.groups = manifest, manifest.fields[kind], groups
        self.layouts, self.kind = manifest.json["lanes"].get(path, {}), kind.removesuffix("2")

    @property
    def resting(self) -> Resting:
        if f"resting_{self.kind}" not in self.layouts:
            raise NotProved("the manifest does not say how elements rest in lanes")
        return Resting.read(self.field, self.layouts[f"resting_{self.kind}"])

    def in_lanes(self, argument: SpecifiedArgument) -> BatchPort:
        return BatchPort(argument, "lanes", self.groups, self.resting)

    def array(self, name: str, role: Role, count: int = 1) -> BatchPort:
        return BatchPort(self.field.argument(name, role, count), groups=self.groups)

    def lanes(self, name: str, role: Role, count: int = 1) -> BatchPort:
        return self.in_lanes(self.field.argument(name, role, count))

    def on_elements(
        self, ports: Sequence[BatchPort], function: Callable[[Algebra, list[Parts]], list[Parts]]
    ) -> Batch:
        values = on_elements(self.field, (), (), function).apply
        return batch(self.field, ports, for_each_group(ports, values))
