"""What prime fields and their extension have in common."""

from functools import partial

from ecgen.compile.definitions import FormulaKernel, WordKernel
from ecgen.field.plan import FieldType
from ecgen.library.core.api import Function
from ecgen.library.core.kernels import KernelSet
from ecgen.library.fields.functions import formula_function, formula_of, formula_texts, other_functions
from ecgen.limb.selection import conditional_move

Words = list[int]


def add_arithmetic(kernels: KernelSet, field: FieldType, merged: bool) -> tuple[Function, ...]:
    """Adds the kernels that every field has, and returns its functions. `merged` adds those such as a - 2b."""
    functions = []
    for operation, text in formula_texts(field, merged).items():
        name, formula = f"{field.name}_{operation}", formula_of(text)
        kernels.add(FormulaKernel(name, text, formula, field, is_script=False))
        functions.append(formula_function(name, formula, field, text))
    for operation in ("cmov", "cswap"):
        make = partial(conditional_move, words=field.plan.limbs * field.degree, swap=operation == "cswap")
        kernels.add(WordKernel(f"{field.name}_{operation}", make, field))
    return (*functions, *other_functions(field))
