"""What the routines `stretch_*` must do. With them, variable-time C keeps a running sum in packed lanes.

Each is stated by the formulas that it applies, and those are tied to the group law. That the C gives them the right
points and counts is only tested.
"""

import re
from dataclasses import replace

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedLibrary
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.specification import Repeat, Specification
from ecgen.prove.core.words import WORD
from ecgen.prove.group.curve import Group
from ecgen.prove.group.specifications import of_curve
from ecgen.prove.group.ties import tie
from ecgen.prove.packed.specification import Packed, of_packed

_DOUBLINGS = SpecifiedArgument("doublings", "input", 0, WORD - 1)


def of_stretch(manifest: StatedLibrary, path: str, operation: str) -> Specification | None:
    name = re.fullmatch(r"stretch_(enter|lift|leave|add|mixed_add)", operation)
    loops = manifest.json.get("lanes", {}).get(path, {})
    loop = name and next((own for own in loops if "park" in loops[own].get("steps", {})), None)
    if not name or not loop or "curve" not in manifest.json:
        return None
    return _StretchCheck(manifest, path, loop).specification(name[1])


class _StretchCheck:
    def __init__(self, manifest: StatedLibrary, path: str, loop: str) -> None:
        self.manifest, self.path, self.loop = manifest, path, loop
        self.prefix, curve = "packed32" if path == "avx2" else "packed", manifest.json["curve"]
        self.group = Group.read(curve, manifest.fields["fe2" if len(curve["generator"][0]) == 2 else "fe"])
        self.is_homogeneous = "homogeneous_add" in manifest.json["lanes"][path][loop]["steps"]
        self.parked = self.step("park").arguments[0]

    def step(self, name: str) -> Packed:
        found = of_packed(self.manifest, self.path, f"{self.prefix}_{self.loop}_{name}")
        if not isinstance(found, Packed) or found.field != self.group.field:
            raise NotProved(f"the manifest has no packed step `{name}` in the curve's field")
        return found

    def role(self, name: str) -> Packed:
        role = f"homogeneous_{name}" if self.is_homogeneous else name
        if (found := self.step(role)).action != "formula" or not found.formula:
            raise NotProved(f"the manifest has no formula for the packed step `{role}`")
        tie(self.group, role, found.formula, False)
        return found

    def specification(self, name: str) -> Specification:
        prime, parked = self.group.field.prime, replace(self.parked, name="a", role="input")
        if name in ("enter", "lift"):
            entry, point = self.step("lift" if self.is_homogeneous or name == "lift" else "enter").arguments
            result = entry if name == "lift" else self.parked
            return Specification([result, point], prime, lambda _, stored: stored)
        double = self.role("extended_double" if self.group.is_edwards else "double")

        def doubled(residues: Residues, stored: list[Residue], repeat: Repeat) -> list[Residue]:
            return repeat(_DOUBLINGS, stored[: parked.parts], lambda total: _values(double, residues, total))

        if name == "leave":
            arguments = [self.step("leave").arguments[0], parked, _DOUBLINGS]
            return Specification(arguments, prime, repeats=doubled, counts=[_DOUBLINGS])
        add = self.role(name)
        negate = self.negation(add.arguments[2])

        def added(residues: Residues, stored: list[Residue], repeat: Repeat) -> list[Residue]:
            signed = _values(negate, residues, stored[parked.parts :])
            return _values(add, residues, [*doubled(residues, stored, repeat), *signed])

        entry, flag = negate.arguments[1:]
        arguments = [replace(self.parked, role="both"), replace(entry, name="b"), flag, _DOUBLINGS]
        return Specification(arguments, prime, repeats=added, counts=[_DOUBLINGS])

    def negation(self, entry: SpecifiedArgument) -> Specification:
        operation = f"fe_shared_negate_{entry.parts // self.group.field.degree}"
        found = self.step("negate") if entry.layout else of_curve(self.manifest, self.path, operation)
        if not found:
            raise NotProved("it adds what is no entry of a table")
        return found


def _values(kernel: Specification, residues: Residues, stored: list[Residue]) -> list[Residue]:
    assert kernel.values
    return kernel.values(residues, stored)
