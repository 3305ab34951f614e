"""The section of a prime field: F_p, or a curve's scalars."""

from ecgen.compile.definitions import ProgramKernel
from ecgen.field.plan import FieldType
from ecgen.field.shape import WORD, to_words
from ecgen.formula.steps import Operand, Program, Step
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.model import Section
from ecgen.library.fields.elements import add_arithmetic
from ecgen.library.fields.inversion import add_inversion
from ecgen.library.fields.routines import add_prime_field_routines
from ecgen.limb.core.ir import Parameter


def prime_field_section(kernels: KernelSet, field: FieldType, title: str, merged: bool = True) -> Section:
    plan, functions = field.plan, add_arithmetic(kernels, field, merged)
    _add_conversions(kernels, field)
    inversion = add_inversion(kernels, field)
    add_prime_field_routines(kernels, field)
    prime_words = to_words(plan.prime, plan.limbs)
    variables = {"plan": plan, "prime_words": prime_words, "one": field.stored(1), "inversion": inversion}
    return Section(title, field.name, functions, "field", variables, declares=field)


def _add_conversions(kernels: KernelSet, field: FieldType) -> None:
    """Adds kernels that depend on how an element is stored, as in Montgomery form, which no formula can express."""
    plan, p = field.plan, field.plan.prime
    r, a = Parameter("r", plan.limbs, "output"), Parameter("a", plan.limbs, "input")

    def convert(name: str, summary: str, source: int, factor: int, target: int) -> None:
        """Adds r = a * factor / R, for Montgomery's R. `source` and `target` are the largest values of a and r."""
        steps = [Step("linear", "r", (0,), target, reduces=True, coefficients=(1,))]
        if factor != plan.montgomery_r:
            constant = Step("linear", "k", (), factor, constant=factor)
            steps = [constant, Step("product", "r", (0, 1), target, reduces=True)]
        program = Program((Operand("a", source),), tuple(steps), (len(steps),))
        kernels.add(ProgramKernel(f"{field.name}_{name}", summary, program, (r, a), field))

    convert(
        "import",
        "r = the element that the integer a stands for",
        WORD**plan.limbs - 1,
        plan.montgomery_r**2 % p,
        plan.bound,
    )
    convert("export", "r = the integer in [0, p) that a stands for", plan.bound, 1, p - 1)
    convert("canonical", "r = a, stored as its least representative", plan.bound, plan.montgomery_r, p - 1)
    operands = (Operand("a", plan.bound), Operand("k", (1 << 32) - 1))
    scale = Program(operands, (Step("scale", "r", (0, 1), plan.bound, reduces=True),), (2,))
    k = Parameter("k", 0, "input")
    kernels.add(ProgramKernel(f"{field.name}_mul_small", "r = k*a", scale, (r, a, k), field))
