"""x86-64 as a whole: its paths, and its two files, one for NASM and one for the GNU assembler."""

from ecgen.machine.code import MachineFunction, Unwind
from ecgen.targets.core.base import Architecture, Listing
from ecgen.targets.x86.scalar import ADX, BASELINE
from ecgen.targets.x86.syntax import Gas, Nasm
from ecgen.targets.x86.windows import unwind_info


class X86Assembly:
    """What the templates of both files are filled with."""

    unwind_info = staticmethod(unwind_info)

    def __init__(self, listing: Listing) -> None:
        self.entries, prefix = listing.entries, f"{listing.library}_constants"
        self.nasm, self.gas = Nasm(prefix, listing.names), Gas(prefix, listing.names)
        self.tables = self.gas.tables(entry.function for entry in listing.entries)


class _X86Family(Architecture):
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
    printer = X86Assembly
    reservable = ("rbx", "r12", "r13", "r14", "r15")

    def entry_bytes(self, function: MachineFunction) -> int:
        pushes = (line.depth for line in function.lines if isinstance(line, Unwind) and line.saved)
        return max(pushes, default=8)


X86_64 = _X86Family()
