"""Single formulas compiled for this CPU by the library's pipeline, without the library around them."""

import itertools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from ecgen.compile.compiler import Compiler
from ecgen.compile.definitions import FormulaKernel
from ecgen.field.plan import FieldType
from ecgen.formula.choices import Choices
from ecgen.formula.graph import Formula
from ecgen.library.fields.functions import formula_of, formula_texts
from ecgen.machine.code import MachineFunction, Symbol
from ecgen.machine.processor import Abi
from ecgen.measure import machine
from ecgen.targets.core.base import Target

_serial_numbers = itertools.count()


@dataclass(frozen=True, eq=False)
class LoneKernel:
    """One formula's machine code, which a timing loop calls directly.

    It takes pointers to its outputs and then to its inputs. A loop's step, as in a ladder, takes its state and a bit.
    """

    source: FormulaKernel
    functions: tuple[MachineFunction, ...]  # the shared kernels that it calls, then itself
    path: str
    rows: int = 0  # how many times it multiplies a word by a number; `Choices.row_changes` can tune each

    @property
    def formula(self) -> Formula:
        return self.source.formula

    @property
    def field(self) -> FieldType:
        return self.source.field

    @property
    def symbol(self) -> str:
        return self.functions[-1].name

    @property
    def instructions(self) -> int:
        return sum(len(function.instructions) for function in self.functions)

    @property
    def code(self) -> Hashable:
        """A key that is equal for kernels that differ only in their symbols."""
        numbers = {function.name: number for number, function in enumerate(self.functions)}
        return tuple(
            (
                line.mnemonic,
                *(numbers.get(part.name) if isinstance(part, Symbol) else part for part in line.operands),
            )
            for function in self.functions
            for line in function.instructions
        )


def styles_of(target: Target) -> dict[str, Sequence[Any]]:
    """The values to try for each setting of the code's layout. Rows against Comba is seldom worth a try."""
    return {name: setting.values for name, setting in target.settings.items() if name != "product"}


def fresh_prefix() -> str:
    return f"variant{next(_serial_numbers)}"


def script_source(formula: Formula, field: FieldType) -> FormulaKernel:
    return FormulaKernel(formula.name, formula.name, formula, field)


def field_source(operation: str, field: FieldType) -> FormulaKernel:
    """The formula of one of a field's public functions, such as `mul` or `dblsub`."""
    formula = formula_of(formula_texts(field, merged=True)[operation])
    return FormulaKernel(f"{field.name}_{operation}", operation, formula, field, is_script=False)


def compile_alone(
    source: FormulaKernel, choices: Choices, abi: Abi | None = None, target: Target | None = None
) -> LoneKernel:
    target = target or machine.native_target()
    compiler = Compiler(fresh_prefix(), target, choices, abi)
    made = compiler.compile(source)
    return LoneKernel(
        source, tuple(kernel.function for kernel in (*compiler.shared(), made)), target.name, made.kernel.rows
    )


def field_kernel(operation: str, field: FieldType, choices: Choices) -> LoneKernel:
    return compile_alone(field_source(operation, field), choices)
