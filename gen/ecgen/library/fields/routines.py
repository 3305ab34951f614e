"""Adds a field's routines to a library, but for those that run divsteps."""

import hashlib
from functools import partial

from ecgen.compile.definitions import FormulaKernel, ProgramKernel, RoutineDefinition, WordKernel
from ecgen.field.plan import FieldType
from ecgen.formula.steps import Operand, Program, Step
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.scans import add_scan
from ecgen.limb.comparison import is_below
from ecgen.limb.core.ir import Parameter
from ecgen.routine.programs.arrays import array_routines, array_scripts
from ecgen.routine.programs.elements import Elements
from ecgen.routine.programs.field import SMALL_POWERS, field_routines
from ecgen.routine.programs.power import power_routine
from ecgen.routine.programs.roots import root_routines
from ecgen.script.load import load_text
from ecgen.statements.operations import PowerStatement


def internal(field: FieldType, operation: str) -> str:
    """The name of an operation that is no function of the API. No script may have a name like it."""
    return f"{field.name}_shared_{operation}"


def add_power(kernels: KernelSet, field: FieldType, exponent: int) -> str:
    """Returns the operation that sets its first argument to this power of its second."""
    name = internal(field, f"power_{hashlib.sha256(hex(exponent).encode()).hexdigest()[:12]}")
    if name not in kernels.operations:
        routine = power_routine(
            Elements(field), exponent, str(exponent) if exponent < 1 << 64 else hex(exponent)
        )
        kernels.add(RoutineDefinition(name, routine, field, PowerStatement(hex(exponent))))
    return name


def add_prime_field_routines(kernels: KernelSet, field: FieldType) -> None:
    plan, p = field.plan, field.plan.prime
    kernels.add(WordKernel(internal(field, "is_below"), partial(is_below, prime=p, limbs=plan.limbs), field))
    flag, a = Parameter("r", 1, "output"), Parameter("a", plan.limbs, "input")
    steps = (
        Step("linear", "least", (0,), p - 1, reduces=True, coefficients=(1,)),
        Step("linear", "no", (), 0),
        Step("linear", "yes", (), 1, constant=1),
        Step("select", "r", (1, 2, 3), 1),
    )
    test = Program((Operand("a", plan.bound),), steps, (len(steps),))
    summary = "r = 1 unless a is 0 modulo p"
    kernels.add(ProgramKernel(internal(field, "is_nonzero"), summary, test, (flag, a), field))
    add_field_routines(kernels, field)


def add_field_routines(kernels: KernelSet, field: FieldType) -> None:
    elements = Elements(field)
    add_scan(kernels, field, SMALL_POWERS, 1)
    for operation, (summary, script) in array_scripts(elements).items():
        formula = load_text(script).formula()
        kernels.add(
            FormulaKernel(
                f"{field.name}_{operation}", summary, formula, field, is_script=False, is_local=True
            )
        )
    routines = field_routines(elements) | array_routines(elements) | root_routines(elements)
    for operation, routine in routines.items():
        is_local = operation.startswith(("shared_logarithm", "shared_root_of_square"))
        kernels.add(RoutineDefinition(f"{field.name}_{operation}", routine, field, is_local=is_local))
