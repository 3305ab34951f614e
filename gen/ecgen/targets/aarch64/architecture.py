"""AArch64 as a whole: its one path, which needs nothing beyond ARMv8.0, and its one file."""

from ecgen.field.plan import FieldType
from ecgen.formula.choices import Choices
from ecgen.limb.core.builder import Style
from ecgen.machine.code import MachineFunction
from ecgen.targets.aarch64.columns import ColumnStyle
from ecgen.targets.aarch64.frame import Saved
from ecgen.targets.aarch64.operands import TableOperand
from ecgen.targets.aarch64.processor import AArch64
from ecgen.targets.aarch64.syntax import AArch64Gas
from ecgen.targets.core.base import Architecture, Fusion, KernelKey, Listing, Target


class _AArch64Path(Target):
    name = tag = "aarch64"
    forcing_macro = "ECGEN_FORCE_AARCH64"
    processor = AArch64()
    fusion = Fusion(instructions_per_multiplication=5.0, most_instructions=2000, most_limbs_in_sums=9)

    def style(self, choices: Choices) -> Style:
        return ColumnStyle(products_at_once=choices.value("summing") == "at-once")

    def with_defaults(self, choices: Choices, field: FieldType, key: KernelKey) -> Choices:
        """Only a lone product modulo a prime without Montgomery form sums all its partial products at once.

        In a longer formula that takes too many registers, and Montgomery's reduction needs the low words early.
        """
        is_lone = key == KernelKey("mul") and field.degree == 1
        return choices.changed(summing="at-once") if is_lone and not field.plan.is_montgomery else choices


class AArch64Assembly:
    """What the template of the file is filled with."""

    def __init__(self, listing: Listing) -> None:
        operands = (x for entry in listing.entries for x in entry.function.operands)
        distinct = dict.fromkeys(x.words for x in operands if isinstance(x, TableOperand))
        tables = {words: f"{listing.library}_constants_{index}" for index, words in enumerate(distinct)}
        self.entries, self.gas = listing.entries, AArch64Gas(tables, listing.names)


class _AArch64Family(Architecture):
    folder = "aarch64"
    condition = (
        "defined(__aarch64__) && !defined(__AARCH64EB__) && defined(__GNUC__) && !defined(ECGEN_FORCE_C)"
        " && defined(__LP64__) && (defined(__ELF__) || defined(__APPLE__))"
    )
    requirements = "gcc or clang, and little-endian AArch64 with ELF or Mach-O"
    machines = ("aarch64", "arm64")
    targets = (_AArch64Path(),)
    files = {"{}_aarch64.S": "kernels.S"}  # noqa: RUF012
    printer = AArch64Assembly
    reservable = tuple(f"x{number}" for number in range(19, 29))

    def entry_bytes(self, function: MachineFunction) -> int:
        lowest = max((line.below for line in function.lines if isinstance(line, Saved)), default=0)
        return -(-lowest // 16) * 16


AARCH64 = _AArch64Family()
