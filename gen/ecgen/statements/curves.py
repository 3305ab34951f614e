"""What the manifest states about a curve, and about how its scalars are multiplied. curve/plans.py has the methods."""

from typing import Annotated, Literal

import msgspec

from ecgen.statements.part import Hex, ManifestPart, Positive

Parts = list[Hex]  # of an element: one in F_p, and two in F_{p^2}


class RoleRecord(ManifestPart, frozen=True):
    """Which formula fills a role, such as doubling, and how far it is known to follow the group law."""

    formula: str  # a script's name, or the roles that it is composed of
    only_sampled: bool
    is_tied: bool  # whether the prover checks the formula against the group law


class KeyExchangeRecord(ManifestPart, frozen=True):
    """RFC 7748's settings for a Montgomery curve."""

    base_u: Hex
    clamp_low_bits: int
    clamp_top_bit: int


class WindowRecord(ManifestPart, frozen=True):
    """The constant-time multiplication of any point: a scalar is `digits` odd digits of `width` bits."""

    width: Positive
    digits: Positive
    complete_rounds: int | None = None  # with an endomorphism, how many last digits take complete additions


class SecurityRecord(ManifestPart, frozen=True):
    """What an endomorphism costs in security, whether or not it is used."""

    class_size: int  # the points that Pollard's rho can treat as one
    bits_lost: float
    rho_bits: float  # log2 of the additions that Pollard's rho takes
    static_dh_bits: int | None  # log2 of the queries that Granger's static Diffie-Hellman attack needs


class EndomorphismRecord(ManifestPart, frozen=True, kw_only=True):
    """A map psi that multiplies the group's points by lambda. The prover reads the first three members.

    The `basis` is that of the lattice by which a scalar is split into `dimension` sub-scalars.
    """

    dimension: Positive
    eigenvalue: Hex = msgspec.field(name="lambda")
    basis: list[list[Annotated[str, msgspec.Meta(pattern=r"^-?0x[0-9a-f]+\Z")]]]
    psi: str
    constants: dict[str, str]
    polynomial: str
    subscalar_bounds: list[Hex]
    subscalar_bits: int
    odd_subscalar_bounds: list[Hex]  # in constant time, every sub-scalar is made odd
    odd_subscalar_bits: int
    security: SecurityRecord


class NafRecord(ManifestPart, frozen=True):
    """The largest digits of the variable-time multiplication: for any point, and for the generator."""

    largest_digit: Positive
    largest_base_digit: Positive


class EdwardsFormRecord(ManifestPart, frozen=True):
    """The Edwards curve on which a Montgomery curve's comb works."""

    coefficients: dict[str, Parts]
    generator: list[Parts]
    order: Hex
    flipped: bool  # whether u = (y + 1)/(y - 1), and not its negative


class CombRecord(ManifestPart, frozen=True):
    """The multiplication of the generator, by `tables` tables whose entries each serve `teeth` bits of a scalar."""

    teeth: Positive
    tables: Positive
    additions: int
    doublings: int
    on_twist: bool
    is_signed: bool = False  # whether each bit adds or subtracts; in releases before 0.3.0 a 0 added nothing
    edwards: EdwardsFormRecord | None = None


class CurveRecord(ManifestPart, frozen=True):
    name: str
    model: Literal["weierstrass", "edwards", "montgomery"]
    equation: str  # for people; programs read `coefficients`
    order: Hex  # of the generator
    cofactor: Positive
    coefficients: dict[str, Parts]
    generator: list[Parts]
    warnings: list[str]
    roles: dict[str, RoleRecord]
    # Whether an Edwards curve's Montgomery form has u = (y + 1)/(y - 1), and not its negative.
    flipped: bool = False
    dh: KeyExchangeRecord | None = None
    window: WindowRecord | None = None
    endomorphism: EndomorphismRecord | None = None
    naf: NafRecord | None = None
    comb: CombRecord | None = None
