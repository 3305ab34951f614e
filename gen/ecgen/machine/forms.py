"""What an instruction reads, writes and ties together. The allocator needs nothing more.

Flags do not appear: operations keep their order, and the moves between them change no flag. The prover checks that.
"""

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
    constant: int | None = None  # its value, if known: it can then be made again, and is never spilled


@dataclass(frozen=True, eq=False)
class Form:
    """The instruction that does an operation, and where its operands may lie."""

    mnemonic: str
    writes: tuple[Write, ...] = ()
    reads: tuple[Read, ...] = ()
    exchanged: str = ""  # the mnemonic for the two arguments exchanged, if they may be
    spell: Callable[[Sequence[Operand]], tuple[Operand, ...]] = tuple  # from the writes, then the reads
    # A filler is an instruction that only takes time, for better scheduling. It reads this register.
    filler_reads: str = ""
    remark: str = ""

    @cached_property
    def named_reads(self) -> tuple[Read, ...]:
        """Those that are operands of their own."""
        tied = self.writes[0].tied if self.writes else None
        return tuple(read for read in self.reads if not read.fixed and read.argument != tied)

    @cached_property
    def fixed_registers(self) -> tuple[str, ...]:
        names = [read.fixed for read in self.reads] + [write.fixed for write in self.writes]
        return tuple(dict.fromkeys(filter(None, names)))

    @cached_property
    def kept_register(self) -> str:
        """The fixed register that it reads and leaves as it is, if there is one."""
        written = [write.fixed for write in self.writes]
        return next((read.fixed for read in self.reads if read.fixed and read.fixed not in written), "")
