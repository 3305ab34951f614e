"""The passes that turn a formula into a program: products and sums over F_p, in order, each with its bound."""

from dataclasses import replace

from ecgen.compile.code import CompiledFormula
from ecgen.formula import bounds, merge, planner, state
from ecgen.formula.choices import Choices
from ecgen.formula.expand import expand
from ecgen.limb.reductions.choice import price


def expand_to_base_field(code: CompiledFormula) -> None:
    formula, field = code.definition.formula, code.definition.field
    karatsuba = code.choices.uses_karatsuba(field.plan.limbs)
    code.dag = expand(formula, field.plan.prime, field.degree, karatsuba, field.plan.non_residue)


def merge_sums(code: CompiledFormula) -> None:
    merge.merge_linear_steps(code.dag)
    merge.reuse_doubles(code.dag)


def list_steps(code: CompiledFormula) -> None:
    """A sum of products is reduced just once, unless the kernel is to be small and that would add kernels to call.

    Over F_{p^2} it adds none, since every product is such a sum.
    """
    source = code.definition
    is_lazy = not source.is_compact or source.field.degree > 1
    code.program = planner.steps_of(code.dag, source.field.plan, source.bound, is_lazy)


def choose_fusion(code: CompiledFormula) -> None:
    """A *fused* formula is one straight run of code. Any other calls *shared* kernels for its products."""
    source, fusion, wish = code.definition, code.target.fusion, code.choices.fuse
    products = sum(step.multiplies and not step.wide_terms for step in code.program.steps)
    plan = source.field.plan
    in_product = plan.limbs**2 + price(plan, code.target.style(Choices())).multiplications
    code.fused_instructions = (
        products * in_product * (fusion.instructions_per_multiplication if fusion else 1)
    )
    if source.is_compact and products and wish != "always":
        code.is_fused = False
    elif not source.is_script and products <= 1:
        code.is_fused = True
    elif fusion is None or wish == "never":
        code.is_fused = False
    else:
        calls_cost_little = source.is_script and in_product > fusion.most_multiplications_in_product
        is_short = code.fused_instructions <= fusion.most_instructions
        code.is_fused = wish == "always" or (is_short and not calls_cost_little)


def order_steps(code: CompiledFormula) -> None:
    source = code.definition
    choices = replace(code.choices, styles=(), row_changes=())  # so all targets share one cached order
    name = source.formula.name if source.is_script else source.name
    code.program = planner.put_in_order(code.program, choices, name, source.field.plan.limbs)


def place_reductions(code: CompiledFormula) -> None:
    """Products that are calls all promise one bound, so that they can share a kernel."""
    source = code.definition
    code.program = bounds.place_reductions(code.program, source.field.plan, source.bound, not code.is_fused)


def share_final_reductions(code: CompiledFormula) -> None:
    if code.is_fused:
        code.program = planner.share_final_reductions(code.program)


def pick_from_state(code: CompiledFormula) -> None:
    if code.definition.formula.state:
        code.program = state.with_picks(code.program, code.definition.formula.state)
