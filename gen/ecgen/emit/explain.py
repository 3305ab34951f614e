"""Works out what `ecgen explain` prints: what would be generated, and why. The results are JSON."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from ecgen.compile.compiler import Compiler
from ecgen.compile.definitions import FormulaKernel
from ecgen.compile.fields import offers
from ecgen.compile.passes import lay_out, plan_steps
from ecgen.emit.generate import make_code
from ecgen.emit.manifest import field_record
from ecgen.emit.sizes import function_sizes, library_sizes
from ecgen.emit.vectors import explain_vectors
from ecgen.field.plan import FieldPlan, FieldType
from ecgen.field.shape import shape_of
from ecgen.formula.choices import Choices
from ecgen.formula.graph import Formula
from ecgen.formula.planner import dependencies_of
from ecgen.formula.steps import Program
from ecgen.library.curves.description import describe_curve
from ecgen.library.curves.design import CurveDesign
from ecgen.library.dependencies import count_dependencies
from ecgen.library.fields.functions import formula_of
from ecgen.library.request import Request
from ecgen.limb.divsteps import steps_needed
from ecgen.limb.reductions.choice import REDUCTIONS
from ecgen.routine.stages import needs_routine, stages_of
from ecgen.script.cost import cost_of
from ecgen.script.load import load_builtin
from ecgen.statements.part import to_json
from ecgen.targets.registry import TARGETS, leading


def explain(request: Request) -> dict[str, Any]:
    plan, choices = request.plan, request.options.choices
    field = request.field
    explained = {"name": request.name, "field": explain_field(plan, choices)}
    if field.degree == 2:
        explained["extension"] = to_json(field_record(field, choices))
    if request.design:
        explained["curve"] = explain_curve(request.design, plan.limbs)
    formulas = {
        checked.formula.name: checked.report.to_json()
        | {"contiguous_dependencies": vars(count_dependencies(checked.formula, field, choices))}
        | explain_formula(checked.formula, field, choices, request.options.is_small)
        for checked in request.scripts
    }
    code = make_code(request)
    return explained | {
        "formulas": formulas,
        "vectors": explain_vectors(*code),
        "sizes": to_json(library_sizes(*code)) | {"functions": function_sizes(*code)},
    }


def explain_field(plan: FieldPlan, choices: Choices) -> dict[str, Any]:
    """`offers` are the reductions that suit the prime. They are priced on the `leading` path, which chooses for all."""
    field = FieldType("fe", plan)
    compiler = Compiler("", leading(), choices)
    kernels = {
        name: compiler.lower(FormulaKernel(name, text, formula_of(text), field, is_script=False))
        for name, text in (("product", "r = a*b"), ("square", "r = a^2"))
    }
    return to_json(field_record(field, choices)) | {
        "spelling": shape_of(plan.prime).spelling,
        "method": REDUCTIONS[plan.reduction].method,
        "bound_in_words": plan.describe(plan.bound),
        "bound_reason": _bound_reason(plan),
        "offers": [
            {"reduction": offer.plan.reduction, "multiplications": offer.multiplications, "cost": offer.cost}
            for offer in offers(plan.prime, plan.limbs, layout=plan.layout)
        ],
        "product_method": leading().style(choices).product,
        "multiplications": {name: kernel.contract.multiplications for name, kernel in kernels.items()},
        "divsteps": steps_needed(plan.bits),
        "ladder_step": ladder_reductions(plan),
    }


def explain_curve(design: CurveDesign, limbs: int) -> dict[str, Any]:
    """What the manifest states of the curve, with the figures that follow from that."""
    curve, explained = design.curve, to_json(describe_curve(design))
    for role, chosen in {**design.formulas, **design.comb_formulas}.items():
        explained["roles"][role]["cost"] = str(cost_of(chosen.formula))
    if design.window:
        explained["window"]["entries"] = design.window.entries
    if comb := design.comb:
        # An entry is (x, y), or (y - x, y + x, 2dxy) on an Edwards curve.
        entry_bytes = 8 * limbs * curve.extension_degree * (3 if comb.equation.model == "edwards" else 2)
        explained["comb"]["table_bytes"] = comb.tables * comb.entries * entry_bytes
    return explained


def _bound_reason(plan: FieldPlan) -> str:
    if plan.layout != "private":
        return f"the layout is {plan.layout}; inside a formula, values are reduced to {plan.describe(plan.lazy_bound)}"
    if plan.bound < plan.prime:
        return "fewer than two bits are spare, so every result is fully reduced"
    if plan.is_montgomery:
        return "two bits are spare, so products need no final subtraction"
    if plan.bound < 1 << plan.bits:
        return "any value of the limbs is accepted, so only carries need folding"
    return "a product's last fold may leave it just above 2^m, and nothing follows"


def ladder_reductions(plan: FieldPlan) -> dict[str, int]:
    """The reductions that the additions and subtractions of a Montgomery ladder step need."""
    formula = load_builtin("ladder_textbook").formula(plan.prime)
    source = FormulaKernel(formula.name, "", formula, FieldType("fe", plan))
    return _linear_reductions(plan_steps(source, Choices(), fused=True))


def _linear_reductions(program: Program) -> dict[str, int]:
    """Counts the sums of each kind, and those that need a reduction. Sums of unreduced products are left out."""
    counts: Counter[str] = Counter()
    for step in program.steps:
        if step.kind == "linear" and step.reads and not step.wide_terms:
            is_plain = all(abs(coefficient) == 1 for coefficient in step.coefficients)
            kind = "other" if not is_plain else "subtractions" if min(step.coefficients) < 0 else "additions"
            counts.update({kind: 1, f"{kind}_reduced": int(step.reduces)})
    return {
        key: counts[key]
        for kind in ("additions", "subtractions", "other")
        for key in (kind, f"{kind}_reduced")
    }


def _distinct(names: Iterable[str]) -> list[str]:
    """Numbers the later uses of a name, as in t#2, since scripts reuse their temporaries."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name}#{seen[name]}")
    return distinct


def explain_formula(
    formula: Formula, field: FieldType, choices: Choices, is_compact: bool = False
) -> dict[str, Any]:
    if needs_routine(formula):
        return {
            "stages": [
                explain_formula(stage, field, choices, is_compact) for stage in stages_of(formula, field)
            ]
        }
    source = FormulaKernel(formula.name, "", formula, field, is_compact=is_compact)
    program = lay_out(source, leading(), choices).program
    names = _distinct(value.name for value in program.values)
    return {
        "fused": {path.name: lay_out(source, path, choices).is_fused for path in TARGETS if path.fusion},
        "reductions": _linear_reductions(program),
        "compiled_dependencies": dependencies_of(program),
        "steps": [
            {
                "name": name,
                "expression": step.describe([names[read] for read in step.reads]),
                "result": step.outcome(field.plan),
                "reduces": step.reduces,
            }
            for name, step in zip(names[len(program.inputs) :], program.steps, strict=True)
        ],
    }
