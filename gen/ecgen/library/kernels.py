"""Collects a library's kernels, each made for the three paths."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any

from ecgen.field.plan import FieldPlan
from ecgen.formula.choices import Choices
from ecgen.formula.graph import Formula
from ecgen.formula.ladder import STATE_ELEMENTS, selecting, state_bound
from ecgen.formula.measured import ANY_SCRIPT, on_path, script_key, with_defaults
from ecgen.formula.planner import plan_formula
from ecgen.formula.steps import Program, Step
from ecgen.library.api import c_names
from ecgen.limb.ir import Kernel, Parameter, Place, Style
from ecgen.limb.lower import SharedKernels, Signature, lower
from ecgen.limb.reductions.choice import price

# A formula is fused while its products stay well inside a decoded-instruction cache of 4,096 entries.
_MOST_FUSED_INSTRUCTIONS = 3600
_INSTRUCTIONS_PER_MULTIPLICATION = {"adx": 3.5, "x64": 6.0}
_MOST_LIMBS_INLINED = 9  # beyond this, linear steps are calls too
_PATHS = ("adx", "x64", "c")
STYLE_NAMES = {  # the choices that each assembly path heeds
    "adx": tuple(each.name for each in fields(Style) if each.name not in ("multiplier", "product")),
    "x64": ("in_rdx", "factors", "stores"),
}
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


def style_of(path: str, choices: Choices) -> Style:
    if path == "c":
        return Style("mac", "rows")
    chosen: dict[str, Any] = {name: getattr(choices, name) for name in STYLE_NAMES[path]}
    chosen = {name: value for name, value in chosen.items() if value not in ("auto", 0)}
    if path == "x64":
        return Style("mul", "comba", **chosen)
    return Style("mulx", "comba" if choices.product == "comba" else "rows", **chosen)


def measured_style(path: str, choices: Choices, field: FieldType, *keys: str) -> Style:
    return style_of(
        path, with_defaults(choices, field.plan, field.degree, *(on_path(key, path) for key in keys))
    )


class KernelSet:
    def __init__(self, prefix: str, choices: Choices) -> None:
        self.prefix, self.choices = prefix, choices
        self.operations: dict[str, Operation] = {}
        self.shared: dict[tuple[str, FieldType], SharedKernels] = {}
        self.formulas: dict[str, Formula] = {}  # those that the prover takes from the manifest
        self.state_bounds: dict[str, int] = {}  # of the formulas that are ladder steps

    def add(self, name: str, make: Callable[[str, str], Kernel], field: FieldType | None = None) -> None:
        """`make` takes the kernel's symbol and path."""
        kernels = {path: make(f"{self.prefix}_{path}_{name}", path) for path in _PATHS}
        if not any(op.code in _NOT_FOR_ANY_X86 for op in kernels["adx"].ops):
            del kernels["adx"]
        self.operations[name] = Operation(kernels, field)

    def add_words(
        self, name: str, make: Callable[[str, Style], Kernel], field: FieldType | None = None
    ) -> None:
        """A kernel that is the same on every x86-64."""
        self.add(name, lambda symbol, path: make(symbol, style_of(path, self.choices)), field)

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
        programs = ProgramChoice(replace(formula, name=name), field, self.choices, name in self.formulas)
        self._add_planned(name, summary, programs, Signature.of(parameters, field.plan.limbs))

    def add_ladder_step(self, formula: Formula, field: FieldType, summary: str) -> None:
        """A script on u, P, Q and R, as a kernel on the state (u, P, Q) and a bit that says which point R is."""
        limbs = field.plan.limbs
        self.formulas[formula.name], self.state_bounds[formula.name] = formula, state_bound(field.plan)
        state, bit = Parameter("state", STATE_ELEMENTS * limbs, "both"), Parameter("bit", 0, "input")
        u, *points = (Place(state, index) for index in range(0, state.words, limbs))
        signature = Signature((state, bit), (u, *points, Place(bit)), tuple(points), kept=(0,))
        programs = ProgramChoice(formula, field, self.choices, is_ladder_step=True)
        self._add_planned(formula.name, summary, programs, signature)

    def _shared_kernels(self, path: str, field: FieldType) -> SharedKernels:
        if (path, field) not in self.shared:
            styles = (
                measured_style(path, self.choices, replace(field, degree=1), key) for key in ("mul", "sqr")
            )
            prefix = f"{self.prefix}_{path}_{field.name}_shared"
            self.shared[path, field] = SharedKernels(prefix, field.plan, *styles)
        return self.shared[path, field]

    def _add_planned(self, name: str, summary: str, programs: "ProgramChoice", signature: Signature) -> None:
        field = programs.field

        def make(symbol: str, path: str) -> Kernel:
            fused = programs.is_fused(path)
            style = measured_style(path, self.choices, field, *programs.keys)
            shared = self._shared_kernels(path, field)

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

    def __init__(
        self,
        formula: Formula,
        field: FieldType,
        choices: Choices,
        is_script: bool = True,
        is_ladder_step: bool = False,
    ) -> None:
        self.formula, self.field = formula, field
        self.is_script, self.is_ladder_step = is_script, is_ladder_step
        self.key = script_key(formula) if is_script else formula.name.partition("_")[2]  # as in scalar_mul
        self.keys = (self.key, ANY_SCRIPT) if is_script else (self.key,)
        self.choices = with_defaults(choices, field.plan, field.degree, *self.keys)
        self._programs: dict[bool, Program] = {}

    def program(self, fused: bool) -> Program:
        if fused not in self._programs:
            plan = self.field.plan
            bound = state_bound(plan) if self.is_ladder_step else plan.bound
            program = plan_formula(self.formula, plan, self.field.degree, self.choices, fused, bound)
            self._programs[fused] = selecting(program) if self.is_ladder_step else program
        return self._programs[fused]

    @property
    def products(self) -> int:
        return sum(step.multiplies and step.kind != "linear" for step in self.program(True).steps)

    def fused_instructions(self, path: str) -> float:
        """An estimate, from the products alone."""
        plan = self.field.plan
        multiplications = self.products * (plan.limbs**2 + price(plan).multiplications)
        return multiplications * _INSTRUCTIONS_PER_MULTIPLICATION[path]

    def is_fused(self, path: str) -> bool:
        if not self.is_script and self.products <= 1:
            return True
        if path == "c" or self.choices.fuse != "auto":
            return path != "c" and self.choices.fuse == "always"
        return self.fused_instructions(path) <= _MOST_FUSED_INSTRUCTIONS
