"""What the routines `stretch_*` must do. With them, variable-time C keeps a running sum in packed lanes.

A *stretch* is some doublings and an addition. Between calls the sum is *parked* in memory. Each routine is stated by
the formulas that it applies, which ties.py checks. That the C gives the right points and counts is only tested.

No routine calls these, so no caller's proof would notice if the manifest's *steps*, its packed kernels, asked for more
than C gives or did not do what their names say. So the statements take from the steps only how lanes hold a point.
"""

import re
from dataclasses import replace
from functools import partial

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedLibrary
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.specification import Repeat, Specification
from ecgen.prove.core.words import WORD
from ecgen.prove.group.curve import Group, group_of
from ecgen.prove.group.specifications import of_curve
from ecgen.prove.group.ties import tie
from ecgen.prove.packed.specification import Packed, of_packed

_DOUBLINGS = SpecifiedArgument("doublings", "input", 0, WORD - 1)
_IS_NEGATIVE = SpecifiedArgument("is_negative", "input", 0, 1)


def of_stretch(manifest: StatedLibrary, path: str, operation: str) -> Specification | None:
    name = re.fullmatch(r"stretch_(enter|lift|leave|add|mixed_add)", operation)
    loops = manifest.json.get("lanes", {}).get(path, {})
    loop = name and next((own for own in loops if "park" in loops[own].get("steps", {})), None)
    if not name or not loop or not (group := group_of(manifest)):
        return None
    return _StretchSpecifier(manifest, group, path, loop).specification(name[1])


class _StretchSpecifier:
    def __init__(self, manifest: StatedLibrary, group: Group, path: str, loop: str) -> None:
        self.manifest, self.group, self.path, self.loop = manifest, group, path, loop
        self.prefix = "packed32" if path == "avx2" else "packed"
        self.is_homogeneous = "homogeneous_add" in manifest.json["lanes"][path][loop]["steps"]
        self.parked = self.step("park").arguments[0]
        self.point = group.field.argument("point", "input", 4 if group.is_edwards else 3)  # as C holds it

    def step(self, name: str) -> Packed:
        found = of_packed(self.manifest, self.path, f"{self.prefix}_{self.loop}_{name}")
        if not isinstance(found, Packed) or found.field != self.group.field:
            raise NotProved(f"the manifest has no packed step `{name}` in the curve's field")
        return found

    def role(self, name: str) -> Packed:
        role = f"homogeneous_{name}" if self.is_homogeneous else name
        if (found := self.step(role)).action != "formula" or not found.formula:
            raise NotProved(f"the manifest has no formula for the packed step `{role}`")
        if not all(argument.words for argument in found.arguments):
            raise NotProved(f"the packed step `{role}` takes a flag in place of a coordinate")
        tie(self.group, role, found.formula, False)
        return found

    def specification(self, name: str) -> Specification:
        prime, parked = self.group.field.prime, replace(self.parked, name="a", role="input")
        if name in ("enter", "lift"):  # a point becomes the parked sum, or an entry of a table in lanes
            result = self.step("lift").arguments[0] if name == "lift" else self.parked
            return Specification([result, self.point], prime, lambda _, stored: stored)
        double = self.role("extended_double" if self.group.is_edwards else "double")

        def doubled(residues: Residues, stored: list[Residue], repeat: Repeat) -> list[Residue]:
            return repeat(_DOUBLINGS, stored[: parked.parts], partial(double.apply, residues))

        if name == "leave":
            arguments = [replace(self.point, name="r", role="output"), parked, _DOUBLINGS]
            return Specification(arguments, prime, repeats=doubled, counts=[_DOUBLINGS])
        add = self.role(name)
        if name == "add":  # C passes what `stretch_lift` gave it
            entry, negate = replace(self.step("lift").arguments[0], role="input"), self.step_of_negation()
        else:
            negate = self.kernel_of_negation()
            entry = negate.arguments[1]

        def added(residues: Residues, stored: list[Residue], repeat: Repeat) -> list[Residue]:
            signed = negate.apply(residues, stored[parked.parts :])
            return add.apply(residues, [*doubled(residues, stored, repeat), *signed])

        arguments = [replace(self.parked, role="both"), replace(entry, name="b"), _IS_NEGATIVE, _DOUBLINGS]
        return Specification(arguments, prime, repeats=added, counts=[_DOUBLINGS])

    def step_of_negation(self) -> Specification:
        """The step tells a Weierstrass point from an Edwards point by its length."""
        if (step := self.step("negate")).action != "negate" or step.arguments[0].parts != self.point.parts:
            raise NotProved("the manifest's packed step `negate` does not negate a point of this curve")
        return step

    def kernel_of_negation(self) -> Specification:
        """For an entry of the generator's table, which is affine."""
        operation = f"fe_shared_negate_{3 if self.group.is_edwards else 2}"
        if not (kernel := of_curve(self.manifest, self.path, operation)):
            raise NotProved("it adds what is no entry of a table")
        return kernel
