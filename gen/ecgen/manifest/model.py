"""What manifest.json holds: how a library was made, what it offers, and what is proved of it.

The records of scripts and curves are in statements/, with `ManifestPart`, the base class of all records.
A *path* is one implementation of the library, such as adx or the portable c. *Lanes* are the places in a vector.
"""

from collections.abc import Mapping
from typing import Annotated, Literal

import msgspec

from ecgen.library.core.api import Argument
from ecgen.statements.curves import CurveRecord
from ecgen.statements.lanes import LaneLayout
from ecgen.statements.operations import FormulaRecord, RoutineStatement
from ecgen.statements.part import Hex, Json, ManifestPart, Positive

FILE_NAME = "manifest.json"
FORMAT_VERSION = 2

# Relative, with no part that starts with a dot, so that a manifest cannot name a file outside its directory.
FileName = Annotated[str, msgspec.Meta(pattern=r"^\w[\w.-]*(/\w[\w.-]*)*\Z")]


class FieldRecord(ManifestPart, frozen=True, kw_only=True):
    """An element x is stored in `limbs` words, as a number up to `bound` that is congruent to x times `radix`."""

    prime: Hex
    shape: str
    bits: int
    bytes: Positive  # of an element's encoding
    limbs: Positive
    spare_bits: int
    reduction: str
    layout: str
    radix: Hex
    bound: Hex
    degree: Literal[1, 2]
    i_squared: int | None = None  # in F_{p^2}
    product: Literal["karatsuba", "schoolbook"] | None = None  # in F_{p^2}


class ElementRecord(ManifestPart, frozen=True, kw_only=True):
    """A constant that the user named with --constant."""

    type: str
    parts: list[Hex]  # one number; in F_{p^2}, the real and the imaginary part


class FunctionRecord(ManifestPart, frozen=True, kw_only=True):
    """A public C function."""

    signature: str
    contract: str
    returns: str
    arguments: tuple[Argument, ...]
    inputs: list[str]
    outputs: list[str]
    constant_time: bool
    formula: str | None = None  # a script's key in `formulas` or `routines`, if not the function's name
    counts: tuple[int, ...] = ()  # values of its count that run different code; the first is the one to time
    kernels: list[str]  # its symbol on each assembly path, if it is one kernel or routine
    proved: bool
    proof: str
    vector_paths: list[str]  # those on which its arithmetic, and not only its table scans, runs in lanes
    # With --only, valid bytes for each input pointer, as the library may have no function that makes them.
    example: dict[str, str] | None = None


class BoundsRecord(ManifestPart, frozen=True, kw_only=True):
    """The largest value of each argument of a kernel that other kernels call, the output first."""

    field: str
    bounds: list[Hex]


class KernelRecord(ManifestPart, frozen=True, kw_only=True):
    """A symbol of the assembly files: a kernel, which has no branch, or a routine, which has loops and calls."""

    path: str
    instructions: int
    multiplications: int
    stack_bytes: int
    arguments: list[Annotated[str, msgspec.Meta(pattern=r"^\w+ \S+ \d+\Z")]]  # role, name and words
    routine: bool = False
    local: bool = False  # only routines call it
    contract: BoundsRecord | None = None  # only for a kernel that other kernels call
    proof_class: str = msgspec.field(name="class", default="")  # a key of prove/classes.py, once it is proved


class AbiRecord(ManifestPart, frozen=True, kw_only=True):
    keep_frame_pointer: bool
    reserved: list[str]  # registers that the assembly leaves alone


class SizesRecord(ManifestPart, frozen=True):
    """The bytes of a library's assembly and of its constant tables."""

    assembly: dict[str, int]  # by path
    tables: int


class Manifest(ManifestPart, frozen=True, kw_only=True):
    generator: Literal["ecgen"]
    format_version: int
    version: str  # of ecgen
    license: str = ""  # the SPDX tag that every generated file carries
    lacks: tuple[str, ...] = ()  # what today's libraries have and this one has not; only `upgrade` fills it
    name: str
    # What the kernels' symbols start with, where a script's name keeps that from being `name`.
    kernel_prefix: str | None = None
    arguments: Mapping[str, bool | int | str | list[str]]  # the options that make the library again
    paths: list[str]
    vector_paths: list[str]
    abi: AbiRecord
    plan: dict[str, FieldRecord]  # by C type: fe, fe2, scalar
    curve: CurveRecord | None = None
    elements: dict[str, ElementRecord]
    words: dict[str, Positive]  # of each C type that is not a field's
    functions: dict[str, FunctionRecord]  # by symbol
    formulas: dict[str, FormulaRecord]  # by operation, which is a symbol without its library and its path
    routines: dict[str, RoutineStatement]  # likewise
    lanes: dict[str, dict[str, LaneLayout]]  # how vectors hold elements, by path and then by loop
    kernels: dict[str, KernelRecord]  # by symbol
    proof: Json  # for people: what the classes of proof mean, and what is trusted
    sizes: SizesRecord | None = None
    files: dict[FileName, str | None]  # the digest of each other file; format 1 had none
    digest: str | None = None  # of all the members above

    def __post_init__(self) -> None:
        if "fe" not in self.plan:
            raise ValueError("`plan` lacks the field `fe`")

    @property
    def scripts(self) -> list[str]:
        """The file or built-in name of each --formula."""
        given = self.arguments.get("formula")
        return given if isinstance(given, list) else []

    @property
    def has_digests(self) -> bool:
        return self.digest is not None
