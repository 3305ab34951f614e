"""What the manifest states about a kernel or a routine whose name does not say what it computes.

A *kernel* is straight-line arithmetic, and a *routine* is loops on public counts around calls of kernels.
A script's values are numbered from 0, the inputs first, and each operation makes the next value. An operation is text:
`mul 0 2` is the product of two values, and `const 3 0` is a constant with its real and imaginary parts.
"""

from typing import Annotated, Literal

import msgspec

from ecgen.formula.graph import PortKind, State
from ecgen.statements.part import Hex, ManifestPart, Positive

OperationText = Annotated[str, msgspec.Meta(pattern=r"^[a-z_]+([ :]-?\d+(/\d+)?)*\Z")]


class PortRecord(ManifestPart, frozen=True):
    """An argument of a script's function."""

    name: str
    role: Literal["input", "output"]
    kind: PortKind
    length: Positive  # of a list, or of an integer in bits
    bound: Hex | None = None  # if its elements may be larger than the field's bound


class FormulaRecord(ManifestPart, frozen=True):
    """A kernel that was compiled from a script.

    It has `arguments` if one of those is more than a single element. Otherwise it only names its inputs and outputs.
    """

    field: str
    operations: tuple[OperationText, ...]
    results: tuple[int, ...]  # the numbers of the values that are its outputs
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    arguments: tuple[PortRecord, ...] = ()
    state: State | None = None  # if it is the body of a loop
    state_bound: Hex | None = None  # of each element of that state


class RoundsRecord(ManifestPart, frozen=True):
    """Operations that repeat, with numbers that grow evenly: `40:28` is 40 in the first round, 68 in the next."""

    times: Positive
    operations: tuple[OperationText, ...]


class BodyRecord(ManifestPart, frozen=True):
    """One round of a loop whose count comes at run time. The last number of a `repeat` is its place in `bodies`."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    operations: tuple[OperationText | RoundsRecord, ...]
    results: tuple[int, ...]
    bodies: tuple["BodyRecord", ...] = ()


class ScriptStatement(ManifestPart, frozen=True, tag_field="kind", tag="script"):
    """A routine that runs a script. The operations are those written, before the script was cut into kernels."""

    field: str
    arguments: tuple[PortRecord, ...]
    operations: tuple[OperationText | RoundsRecord, ...]
    results: tuple[int, ...]
    bodies: tuple[BodyRecord, ...] = ()


class PowerStatement(ManifestPart, frozen=True, tag_field="kind", tag="power"):
    """A routine that raises an element to a fixed power."""

    exponent: Hex


class LadderStatement(ManifestPart, frozen=True, tag_field="kind", tag="ladder"):
    """A Montgomery ladder. Unless its formulas are those of RFC 7748, its proof takes them on trust."""

    rfc_7748: bool


class PointsStatement(ManifestPart, frozen=True, tag_field="kind", tag="points"):
    """A routine on points. Its proof takes on trust the formulas of the roles in `assumes` (see curve/roles.py)."""

    assumes: tuple[str, ...]


class GroupStatement(ManifestPart, frozen=True, tag_field="kind", tag="group"):
    """A routine that runs on several inputs at once, one in each lane. routine/widening.py explains the `forms`."""

    forms: tuple[Literal["lanes", "array", "shared"], ...]


RoutineStatement = ScriptStatement | PowerStatement | LadderStatement | PointsStatement | GroupStatement
