"""What the prover keeps of an assembly file, in either syntax."""

from dataclasses import dataclass, field

LOW_HALVES = {f"e{name}": f"r{name}" for name in ("ax", "bx", "cx", "dx", "si", "di", "bp")} | {
    f"r{number}d": f"r{number}" for number in range(8, 16)
}
REGISTERS = frozenset([*LOW_HALVES.values(), "rsp"])


class NotProved(Exception):
    """The proof stops here. The code may be wrong, or right in a way that the prover cannot follow."""

    def __init__(self, reason: str, line: int = 0) -> None:
        super().__init__(reason)
        self.reason, self.line = reason, line


@dataclass(frozen=True, slots=True)
class Address:
    """`base` is a register, or the label of read-only data."""

    base: str
    offset: int


@dataclass(frozen=True, slots=True)
class Target:
    name: str


Operand = str | int | Address | Target


@dataclass(frozen=True, slots=True)
class Instruction:
    """Destination first. `tags` name the results for the claims."""

    mnemonic: str
    operands: tuple[Operand, ...]
    tags: tuple[str, ...]
    line: int = field(compare=False)


@dataclass(frozen=True, slots=True)
class Claim:
    text: str
    line: int = field(compare=False)


@dataclass
class Routine:
    name: str
    line: int = field(compare=False)
    body: list[Instruction | Claim] = field(default_factory=list)


@dataclass
class Listing:
    routines: dict[str, Routine] = field(default_factory=dict)
    data: dict[str, list[int]] = field(default_factory=dict)
    exported: set[str] = field(default_factory=set)
