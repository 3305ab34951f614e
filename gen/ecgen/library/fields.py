"""Adds a field's kernels, constants and functions to a library."""

from functools import partial
from typing import Any

from ecgen.field.addition_chain import addition_chain, chain_cost
from ecgen.field.plan import FieldPlan, imaginary_square, least_non_residue
from ecgen.field.shape import WORD, to_words, trailing_zeros
from ecgen.formula.evaluate import multiply
from ecgen.formula.steps import Operand, Program, Step
from ecgen.library import known_answers
from ecgen.library.api import Function
from ecgen.library.field_functions import formula_function, formula_of, formula_texts, other_functions
from ecgen.library.kernels import FieldType, KernelSet
from ecgen.library.model import Library, Section
from ecgen.limb.divsteps import BATCH_BITS, divsteps, steps_needed
from ecgen.limb.ir import Parameter
from ecgen.limb.selection import conditional_move


def stored_words(plan: FieldPlan, value: int) -> list[int]:
    """The limbs that stand for this value."""
    return to_words(value * plan.radix % plan.prime, plan.limbs)


def add_prime_field(
    library: Library, name: str, plan: FieldPlan, title: str, merged: bool = True
) -> FieldType:
    field, p = FieldType(name, plan), plan.prime
    functions, context = _add_arithmetic(library, field, merged)
    _add_conversions(library.kernels, field)
    library.kernels.add_words("divsteps", divsteps)
    wide = 256 ** (2 * plan.byte_length) - 1
    context |= {
        "prime_words": to_words(p, plan.limbs),
        "byte_span": stored_words(plan, 256**plan.byte_length),
        "inversion": _inversion(plan),
        "root": _square_root(plan),
        "non_square": known_answers.encode(field, (least_non_residue(p), 0)),
        "wide_ones": known_answers.encode(field, (wide % p, 0)),
    }
    library.sections.append(Section(title, "field", functions, context))
    return field


def add_extension(library: Library, base: FieldType) -> FieldType:
    field, plan = FieldType(f"{base.name}2", base.plan, 2), base.plan
    square = imaginary_square(plan.prime)
    functions, context = _add_arithmetic(library, field, merged=True)
    # An element is a square exactly when its norm is one.
    real = next(x for x in range(plan.prime) if pow(x * x - square, plan.prime // 2, plan.prime) != 1)
    context |= {
        "base": base.name,
        "square_of_i": square,
        "square_words": stored_words(plan, square),
        "inverse_square_words": stored_words(plan, pow(square, -1, plan.prime)),
        "non_square": known_answers.encode(field, (real, 1)),
    }
    library.sections.append(
        Section(f"The field F_p[i], with i^2 = {square}", "extension", functions, context)
    )
    return field


def _add_arithmetic(
    library: Library, field: FieldType, merged: bool
) -> tuple[list[Function], dict[str, Any]]:
    """What prime fields and their extension have in common."""
    library.fields[field.name] = field
    plan, p = field.plan, field.plan.prime
    functions, answers = [], []
    for operation, text in formula_texts(field, merged).items():
        name, formula = f"{field.name}_{operation}", formula_of(text)
        library.kernels.add_formula(name, formula, field, text)
        functions.append(formula_function(name, formula, field, text))
        answers.append(known_answers.of_formula(name, formula, field))
    for operation in ("cmov", "cswap"):
        make = partial(conditional_move, words=plan.limbs * field.degree, swap=operation == "cswap")
        library.kernels.add_words(f"{field.name}_{operation}", make, field)
    samples = known_answers.samples(field)
    inverses = []
    for x in samples:
        conjugate = (x[0], -x[1])
        norm = multiply(x, conjugate, p)[0]
        inverses.append(([multiply(conjugate, (norm and pow(norm, -1, p), 0), p)], [x]))
    context = {
        "type": field.name,
        "plan": plan,
        "degree": field.degree,
        "one": stored_words(plan, 1),
        "answers": [*answers, known_answers.tabulate(f"{field.name}_inv", field, inverses)],
        "samples": [(known_answers.encode(field, x), max(x) < p) for x in samples],
    }
    return functions + other_functions(field), context


def _add_conversions(kernels: KernelSet, field: FieldType) -> None:
    """These act on stored values, which no formula can see."""
    plan, p = field.plan, field.plan.prime
    r, a = Parameter("r", plan.limbs, "output"), Parameter("a", plan.limbs, "input")

    def convert(name: str, summary: str, source: int, factor: int, target: int) -> None:
        """r = a * factor / radix."""
        steps = [Step("linear", "r", (0,), target, reduces=True, coefficients=(1,))]
        if factor != plan.radix:
            constant = Step("linear", "k", (), factor, constant=factor)
            steps = [constant, Step("product", "r", (0, 1), target, reduces=True)]
        program = Program((Operand("a", source),), tuple(steps), (len(steps),))
        kernels.add_program(f"{field.name}_{name}", summary, program, [r, a], field)

    convert(
        "import",
        "r = the element that the integer a stands for",
        WORD**plan.limbs - 1,
        plan.radix**2 % p,
        plan.bound,
    )
    convert("export", "r = the integer in [0, p) that a stands for", plan.bound, 1, p - 1)
    convert("canonical", "r = a, stored as its least representative", plan.bound, plan.radix, p - 1)
    operands = (Operand("a", plan.bound), Operand("k", (1 << 32) - 1))
    scale = Program(operands, (Step("scale", "r", (0, 1), plan.bound, reduces=True),), (2,))
    kernels.add_program(
        f"{field.name}_mul_small", "r = k*a", scale, [r, a, Parameter("k", 0, "input")], field
    )


def _inversion(plan: FieldPlan) -> dict[str, Any]:
    digits = -(-(plan.bits + 1) // BATCH_BITS)

    def to_digits(value: int) -> list[int]:
        """Signed, so that most digits of a prime near a power of two are 0 and cost nothing."""
        half = 1 << BATCH_BITS - 1
        result = []
        for _ in range(digits - 1):
            value, digit = divmod(value + half, 2 * half)
            result.append(digit - half)
        return [*result, value]

    return {
        "digits": digits,
        "steps": steps_needed(plan.bits),
        "batches": -(-steps_needed(plan.bits) // BATCH_BITS),
        "prime": to_digits(plan.prime),
        "prime_inverse": pow(plan.prime, -1, 1 << BATCH_BITS),
        "numerator": to_digits(plan.radix**2 % plan.prime),
    }


def _square_root(plan: FieldPlan) -> dict[str, Any]:
    """With p - 1 = 2^twos q, the chain raises to (q - 1) / 2. A power's slot is reused after its last use."""
    p = plan.prime
    twos = trailing_zeros(p - 1)
    exponent = p >> twos + 1
    links = addition_chain(exponent) if exponent else []
    last_use = {power: index for index, link in enumerate(links) for power in (link.base, link.factor)}
    slots, free, steps, count = {1: 0}, [], [], 1
    for index, link in enumerate(links):
        base, factor = slots[link.base], slots.get(link.factor)
        if last_use[link.base] == index and link.base != link.factor:
            free.append(base)
        if not free:
            free, count = [count], count + 1
        slots[link.exponent] = free.pop()
        if factor is not None and last_use[link.factor] == index:
            free.append(factor)
        steps.append(
            {"target": slots[link.exponent], "base": base, "squarings": link.squarings, "factor": factor}
        )
    return {
        "twos": twos,
        "exponent": exponent,
        "steps": steps,
        "slots": count,
        "result": slots.get(exponent, 0),
        "cost": chain_cost(links),
        "generator": stored_words(plan, pow(least_non_residue(p), p >> twos, p)),
    }
