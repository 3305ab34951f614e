"""The Go signature of a kernel or a routine: each parameter is a word, or points to an array."""

from dataclasses import dataclass

from ecgen.limb.core.ir import Kernel
from ecgen.routine.ir import Routine
from ecgen.targets.source.go import GO
from ecgen.targets.source.kernel import kernel_prototype
from ecgen.targets.source.routine import routine_prototype


@dataclass(frozen=True)
class GoSignature:
    types: tuple[str, ...]
    returns: bool = False

    @classmethod
    def of(cls, code: Kernel | Routine) -> "GoSignature":
        prototype = kernel_prototype(GO, code) if isinstance(code, Kernel) else routine_prototype(GO, code)
        return cls(prototype.types, prototype.has_result)

    def repeated(self) -> "GoSignature":
        """The signature of a stub that loops over the call: each argument, then each one's stride, then the count."""
        types = ("unsafe.Pointer" if kind.startswith("*") else kind for kind in self.types)
        return GoSignature((*types, *["int"] * (len(self.types) + 1)))

    @property
    def numbered(self) -> list[str]:
        return [f"a{index}" for index in range(len(self.types))]

    def head(self, function: str) -> str:
        pairs = zip(self.numbered, self.types, strict=True)
        return f"func {function}({', '.join(map(' '.join, pairs))}){' uint64' if self.returns else ''}"

    def call(self, function: str) -> str:
        """The statement that passes the numbered parameters on."""
        return f"{'return ' if self.returns else ''}{function}({', '.join(self.numbered)})"
