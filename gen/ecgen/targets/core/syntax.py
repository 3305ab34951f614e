"""How a function's lines are laid out in any assembly file."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache, cached_property

from ecgen.machine.code import Comment, Instruction, Jump, Label, MachineFunction, Operand, Unwind
from ecgen.targets.core.constant_names import ConstantNames


class Syntax(ABC):
    """One assembler's spelling. Lines are laid out with tabs, as spaces would make a curve's files an eighth larger."""

    def __init__(self, names: ConstantNames | None = None) -> None:
        self.names = names or ConstantNames()

    @abstractmethod
    def comment(self, text: str) -> str: ...

    @abstractmethod
    def instruction(self, instruction: Instruction) -> str: ...

    @abstractmethod
    def unwind(self, change: Unwind, count: int) -> list[str]: ...

    @abstractmethod
    def label(self, number: int) -> str: ...

    def immediate_name(self, operands: Sequence[Operand]) -> str:
        """What the number among these operands is, if there is one and that is known."""
        return self.names.meaning(operands[-1]) if operands and isinstance(operands[-1], int) else ""

    @abstractmethod
    def operand(self, operand: Operand) -> str: ...

    @cached_property
    def spelt(self) -> Callable[[Operand], str]:
        """As `operand`, but remembered, since a file has few distinct operands."""
        return cache(self.operand)

    def body(self, function: MachineFunction) -> str:
        lines = []
        changes = 0
        for line in function.lines:
            if isinstance(line, Instruction):
                text = self.instruction(line)
                if line.tags:
                    lines.append(f"\t{text}\t{self.comment('= ' + line.tags)}")
                elif note := line.remark or self.immediate_name(line.operands):
                    lines.append(f"\t{text}\t{self.comment(' ' + note)}")
                else:
                    lines.append("\t" + text)
            elif isinstance(line, Comment):
                lines.append("\t" + self.comment(("@ " if line.is_claim else " ") + line.text))
            elif isinstance(line, Label):
                lines.append(f"{self.label(line.number)}:")
            else:
                changes += 1
                lines += self.unwind(line, changes)
        return "\n".join(lines)


class GnuSyntax(Syntax):
    """For a file that passes through the C preprocessor to the GNU assembler, or to clang's."""

    def comment(self, text: str) -> str:
        return f"/*{text} */"

    def label(self, number: int) -> str:
        """Only a number is a private label in every object format."""
        return str(number)

    def jump(self, operand: Jump) -> str:
        return f"{operand.label}{'f' if operand.is_ahead else 'b'}"
