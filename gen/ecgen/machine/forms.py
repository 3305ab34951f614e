"""What an instruction reads, writes, ties together and does to the flags. The allocator needs nothing more."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ecgen.machine.code import Operand

Encoder = Callable[[int], Operand | None]  # the operand for a constant word, if the instruction can hold it


@dataclass(frozen=True)
class Read:
    """One of the operation's arguments. A register will always do."""

    argument: int
    memory: bool = False
    immediate: Encoder | None = None
    fixed: str = ""  # the one register that it must be in, which is then no operand


@dataclass(frozen=True)
class Write:
    """One of the operation's words, in the order of its results."""

    tied: int | None = None  # the argument whose register it overwrites, which is then no operand of its own
    fixed: str = ""
    # Its value, if that is known: it can then be made again, and is never spilled.
    constant: int | None = None


@dataclass(frozen=True, eq=False)
class Form:
    mnemonic: str
    writes: tuple[Write, ...] = ()
    reads: tuple[Read, ...] = ()
    exchanged: str = ""  # the mnemonic for the two arguments exchanged, if they may be
    reads_flag: str = ""
    sets_flags: tuple[str, ...] = ()  # to the operation's flags, in the order of its results
    spoils_flags: tuple[str, ...] = ()
    spell: Callable[[Sequence[Operand]], tuple[Operand, ...]] = tuple  # from the writes, then the reads
    # A filler is an instruction that only takes time, for better scheduling. It reads this register.
    filler_reads: str = ""
    remark: str = ""

    @cached_property
    def spoiled_flags(self) -> tuple[tuple[str, None], ...]:
        """As `FlagUse` lists them."""
        return tuple((flag, None) for flag in self.spoils_flags)

    @cached_property
    def named_reads(self) -> tuple[Read, ...]:
        """Those that are operands of their own."""
        tied = self.writes[0].tied if self.writes else None
        return tuple(read for read in self.reads if not read.fixed and read.argument != tied)

    @cached_property
    def fixed_registers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for name in self._fixed_reads + self._fixed_writes if name))

    @cached_property
    def kept_register(self) -> str:
        """The fixed register that it reads and leaves as it is, if there is one."""
        return next((name for name in self._fixed_reads if name and name not in self._fixed_writes), "")

    @property
    def _fixed_reads(self) -> list[str]:
        return [read.fixed for read in self.reads]

    @property
    def _fixed_writes(self) -> list[str]:
        return [write.fixed for write in self.writes]
