"""What manifest.json holds: how a library was made, what it offers, and what is proved of it.

Integers that may exceed 53 bits are hexadecimal text, since many readers of JSON would round them. A member that has
its default value is left out of the file.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec

from ecgen.library.core.api import Argument

FILE_NAME = "manifest.json"
FORMAT_VERSION = 2

Json = dict[str, Any]
Hex = Annotated[str, msgspec.Meta(pattern=r"^0x[0-9a-f]+\Z")]
Positive = Annotated[int, msgspec.Meta(gt=0)]
# Relative, with no part that starts with a dot, so that a manifest cannot name a file outside its directory.
FileName = Annotated[str, msgspec.Meta(pattern=r"^\w[\w.-]*(/\w[\w.-]*)*\Z")]


class ManifestPart(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """The settings that every part of the manifest shares."""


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


class KeyExchange(ManifestPart, frozen=True, kw_only=True):
    """RFC 7748's settings for a Montgomery curve."""

    base_u: Hex
    clamp_low_bits: int
    clamp_top_bit: int


class CurveRecord(ManifestPart, frozen=True, kw_only=True):
    """A coefficient or a coordinate is a list of one part in F_p, and of two in F_{p^2}."""

    name: str
    model: Literal["weierstrass", "edwards", "montgomery"]
    equation: str  # for people; programs read `coefficients`
    order: Hex  # of the generator
    cofactor: Positive
    coefficients: dict[str, list[Hex]]
    generator: list[list[Hex]]
    warnings: list[str]
    roles: dict[str, Json]  # the formula that doubles, the one that adds, and so on
    dh: KeyExchange | None = None
    # Whether an Edwards curve's Montgomery form has u = (y + 1)/(y - 1), and not its negative.
    flipped: bool = False
    # How scalars are multiplied. library/curves/description.py writes these.
    window: Json | None = None
    endomorphism: Json | None = None
    naf: Json | None = None
    comb: Json | None = None


class ElementRecord(ManifestPart, frozen=True, kw_only=True):
    """A constant that the user named with --constant."""

    type: str
    parts: list[Hex]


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
    contract: BoundsRecord | None = None
    proof_class: str = msgspec.field(name="class", default="")  # a key of prove/classes.py, once it is proved


class AbiRecord(ManifestPart, frozen=True, kw_only=True):
    keep_frame_pointer: bool
    reserved: list[str]  # registers that the assembly leaves alone


class Manifest(ManifestPart, frozen=True, kw_only=True):
    generator: Literal["ecgen"]
    format_version: int
    version: str  # of ecgen
    license: str = ""  # the SPDX tag that every generated file carries
    lacks: tuple[str, ...] = ()  # what today's libraries have and this one has not; only `upgrade` fills it
    name: str
    kernel_prefix: str | None = (
        None  # where a script's name keeps the kernels' symbols from starting with `name`
    )
    arguments: Mapping[str, bool | int | str | list[str]]  # the options that make the library again
    paths: list[str]
    vector_paths: list[str]
    abi: AbiRecord
    plan: dict[str, FieldRecord]  # by C type: fe, fe2, scalar
    curve: CurveRecord | None = None
    elements: dict[str, ElementRecord]
    words: dict[str, Positive]  # of each C type that is not a field's
    functions: dict[str, FunctionRecord]  # by symbol
    # What the scripts compute, and how vectors hold elements. The prover defines these three, and reads them itself.
    formulas: dict[str, Json]
    routines: dict[str, Json]
    lanes: dict[str, Json]
    kernels: dict[str, KernelRecord]  # by symbol
    proof: Json  # what the classes of proof mean, and what is trusted
    sizes: Json | None = None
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
