"""x86-64 as a whole: its paths, and its two files, one for NASM and one for the GNU assembler."""

from collections.abc import Sequence
from dataclasses import dataclass

from ecgen.machine.code import MachineFunction, Unwind, stack_depth
from ecgen.targets.core.base import Architecture, Listing
from ecgen.targets.x86.lengths import length
from ecgen.targets.x86.scalar import ADX, BASELINE
from ecgen.targets.x86.syntax import Gas, Nasm, X86Syntax
from ecgen.targets.x86.windows import unwind_info


@dataclass(frozen=True)
class PrintedFunction:
    """A function, with what the Windows shim and unwinder need of it."""

    function: MachineFunction
    arguments: int
    stack_depth: int
    unwind_info: Sequence[int]


@dataclass(frozen=True)
class Assembly:
    """What the templates of both files are filled with."""

    entries: Sequence[PrintedFunction]
    tables: list[dict[str, tuple[int, ...]]]  # the words under each label
    nasm: X86Syntax
    gas: X86Syntax


class _X86(Architecture):
    folder = "x86"
    condition = (
        "((defined(__x86_64__) && (defined(__GNUC__) || defined(__clang__)))"
        " || (defined(_M_X64) && defined(ECGEN_WITH_NASM)))"
        " && !defined(ECGEN_FORCE_C) && !defined(__arm64ec__) && !defined(_M_ARM64EC)"
        " && (defined(_WIN64) || (defined(__LP64__) && (defined(__ELF__) || defined(__APPLE__))))"
    )
    requirements = "x86-64 with ELF, Mach-O or Windows, and gcc, clang, or cl.exe with ECGEN_WITH_NASM"
    machines = ("x86_64", "amd64")
    targets = (ADX, BASELINE)
    files = {"{}_x86_64.asm": "kernels.asm", "{}_x86_64.S": "kernels.S"}  # noqa: RUF012
    reservable = ("rbx", "r12", "r13", "r14", "r15")

    def code_bytes(self, function: MachineFunction) -> int:
        return sum(map(length, function.instructions))

    def entry_bytes(self, function: MachineFunction) -> int:
        pushes = (line.depth for line in function.lines if isinstance(line, Unwind) and line.saved)
        return max(pushes, default=8)

    def printer(self, listing: Listing) -> Assembly:
        functions = {function.name: function for function in listing.functions}
        entries = [
            PrintedFunction(
                function,
                listing.argument_counts[name],
                stack_depth(function, functions),
                unwind_info(function),
            )
            for name, function in functions.items()
        ]
        nasm, gas = (syntax(f"{listing.library}_constants", listing.names) for syntax in (Nasm, Gas))
        return Assembly(entries, gas.tables(listing.functions), nasm, gas)


X86_64 = _X86()
