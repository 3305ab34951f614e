"""Collects a library's kernels, each made for the three paths."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ecgen.field.plan import FieldPlan
from ecgen.formula.choices import Choices
from ecgen.formula.graph import Formula
from ecgen.formula.planner import plan_formula
from ecgen.formula.steps import Program, Step
from ecgen.library.api import c_names
from ecgen.limb.ir import Kernel, Parameter, Style
from ecgen.limb.lower import SharedKernels, Signature, lower
from ecgen.limb.reductions.choice import price

# A formula is fused while its products stay well inside a decoded-instruction cache of 4,096 entries.
_MOST_FUSED_INSTRUCTIONS = 3600
_INSTRUCTIONS_PER_MULTIPLICATION = {"adx": 3.5, "x64": 6.0}
_MOST_LIMBS_INLINED = 9  # beyond this, linear steps are calls too
_NOT_FOR_ANY_X86 = ("mulx", "adcx", "adox", "call")


@dataclass(frozen=True)
class FieldType:
    """A type of the C API: `fe`, `fe2` or `scalar`."""

    name: str
    plan: FieldPlan
    degree: int = 1


@dataclass(frozen=True)
class Operation:
    """Has no `adx` kernel where that would be the same as the `x64` one."""

    kernels: dict[str, Kernel]
    field: FieldType | None


class KernelSet:
    def __init__(self, prefix: str, choices: Choices) -> None:
        self.prefix, self.choices = prefix, choices
        self.styles = {
            "adx": Style(
                "mulx",
                "comba" if choices.product == "comba" else "rows",
                choices.high_words,
                choices.shortest_adcx_row,
                choices.shortest_paced_row,
                choices.in_rdx,
                choices.stores,
            ),
            "x64": Style("mul", "comba", in_rdx=choices.in_rdx, stores=choices.stores),
            "c": Style("mac", "rows"),
        }
        self.operations: dict[str, Operation] = {}
        self.shared: dict[tuple[str, FieldType], SharedKernels] = {}
        self.formulas: dict[str, Formula] = {}  # those that the prover takes from the manifest

    def add(self, name: str, make: Callable[[str, str], Kernel], field: FieldType | None = None) -> None:
        """`make` takes the kernel's symbol and path."""
        kernels = {path: make(f"{self.prefix}_{path}_{name}", path) for path in self.styles}
        if not any(op.code in _NOT_FOR_ANY_X86 for op in kernels["adx"].ops):
            del kernels["adx"]
        self.operations[name] = Operation(kernels, field)

    def add_words(
        self, name: str, make: Callable[[str, Style], Kernel], field: FieldType | None = None
    ) -> None:
        """A kernel that is the same on every x86-64."""
        self.add(name, lambda symbol, path: make(symbol, self.styles[path]), field)

    def add_program(
        self, name: str, summary: str, program: Program, parameters: list[Parameter], field: FieldType
    ) -> None:
        signature = Signature.of(parameters)
        self.add_words(
            name, lambda symbol, style: lower(symbol, summary, program, signature, field.plan, style), field
        )

    def add_script(self, formula: Formula, field: FieldType, summary: str) -> None:
        """A formula that is proved against its own operations. The operation takes the formula's name."""
        self.formulas[formula.name] = formula
        self.add_formula(formula.name, formula, field, summary)

    def add_formula(self, name: str, formula: Formula, field: FieldType, summary: str) -> None:
        outputs = [output for output, _ in formula.outputs]
        parameters = [
            Parameter(each, field.plan.limbs * field.degree, "output" if index < len(outputs) else "input")
            for index, each in enumerate(c_names([*outputs, *formula.inputs]))
        ]
        signature = Signature.of(parameters, field.plan.limbs)
        programs = ProgramChoice(replace(formula, name=name), field, self.choices, name in self.formulas)

        def make(symbol: str, path: str) -> Kernel:
            fused = programs.is_fused(path)
            style = self.styles[path]
            shared = SharedKernels(f"{self.prefix}_{path}_{field.name}_shared", field.plan, style)
            shared = self.shared.setdefault((path, field), shared)

            def is_call(step: Step) -> bool:
                return not fused and (
                    step.multiplies or path == "c" or field.plan.limbs > _MOST_LIMBS_INLINED
                )

            return lower(
                symbol, summary, programs.program(fused), signature, field.plan, style, shared, is_call
            )

        self.add(name, make, field)

    def of_path(self, path: str) -> list[tuple[Kernel, FieldType | None]]:
        """Shared kernels first, so that C sees them before their callers."""
        shared = [
            (k, field)
            for (own, field), group in self.shared.items()
            if own == path
            for k in group.kernels.values()
        ]
        return shared + [
            (each.kernels[path], each.field) for each in self.operations.values() if path in each.kernels
        ]


class ProgramChoice:
    """Decides for each path whether a formula is fused or calls shared kernels, and plans it accordingly."""

    def __init__(self, formula: Formula, field: FieldType, choices: Choices, is_script: bool = True) -> None:
        self.formula, self.field, self.choices, self.is_script = formula, field, choices, is_script
        self._programs: dict[bool, Program] = {}

    def program(self, fused: bool) -> Program:
        if fused not in self._programs:
            self._programs[fused] = plan_formula(
                self.formula, self.field.plan, self.field.degree, self.choices, fused
            )
        return self._programs[fused]

    def is_fused(self, path: str) -> bool:
        products = sum(step.multiplies and step.kind != "linear" for step in self.program(True).steps)
        if not self.is_script and products <= 1:
            return True
        if path == "c" or self.choices.fuse != "auto":
            return path != "c" and self.choices.fuse == "always"
        plan = self.field.plan
        multiplications = products * (plan.limbs**2 + price(plan).multiplications)
        return multiplications * _INSTRUCTIONS_PER_MULTIPLICATION[path] <= _MOST_FUSED_INSTRUCTIONS
