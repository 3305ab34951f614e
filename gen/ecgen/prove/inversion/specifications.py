"""Specifies inversion, the test for squares, and the kernels that they call. calls.py outlines the proof."""

from dataclasses import replace
from functools import partial

from ecgen.prove.core.algebra import Algebra
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import NO_ROUTINES, StatedField, StatedLibrary
from ecgen.prove.core.memory import Role, SpecifiedArgument
from ecgen.prove.core.specification import Specification, inversion
from ecgen.prove.core.trace import Trace
from ecgen.prove.core.words import WORD
from ecgen.prove.inversion import calls, jacobi, updates
from ecgen.prove.inversion.divsteps import OPENING, check_divsteps


def of_inversion(manifest: StatedLibrary, _path: str, operation: str) -> Specification | None:
    if operation == "divsteps":
        # In 0.1.0, C code calls this kernel, and nothing is proved of its values.
        if NO_ROUTINES in manifest.lacks:
            return Specification([replace(_steps("both"), layout=None)])
        return Specification([_steps("both")], check=check_divsteps)
    if count := OPENING.get(operation):
        return Specification([_steps("both")], check=partial(check_divsteps, count=count, opens=True))
    if operation == jacobi.OPERATION:
        return Specification([_steps("both"), _SYMBOL], check=jacobi.check_jacobi_steps)
    name, _, rest = operation.partition("_")
    field = manifest.fields.get(name)
    return _of_field(name, field, rest) if field and field.degree == 1 else None


_SYMBOL = SpecifiedArgument("symbol", "both", 1, WORD - 1, 3)  # see `jacobi.check_jacobi_steps`


def _steps(role: Role) -> SpecifiedArgument:  # eta, the low words of f and g, and a matrix (u, v; q, r)
    return SpecifiedArgument("steps", role, 7, WORD**7 - 1, layout="divsteps")


def _of_field(name: str, field: StatedField, operation: str) -> Specification | None:
    p, size = field.prime, updates.signed_words(field.prime)
    r, a = field.argument("r", "output"), field.argument("a", "input")

    def fg(role: Role) -> SpecifiedArgument:
        return SpecifiedArgument("fg", role, size, WORD**size - 1, 2, layout=("signed", p))

    def de(role: Role) -> SpecifiedArgument:
        bound = updates.cofactor_bound(field)
        return SpecifiedArgument("de", role, -(-bound.bit_length() // 64), bound, 2)

    match operation:
        case "inv":
            return replace(inversion(field), follows=partial(calls.check_inverse, name, field))
        case "is_square":
            return Specification(
                [a, SpecifiedArgument("the result", "output", 0, 1)],
                p,
                lambda residues, x: [Algebra(residues, field).is_square(x)],
                follows=partial(calls.check_is_square, name, field),
            )
        case "shared_inv_start":
            check = partial(updates.check_start, field=field, e=calls.first_e(field))
            return Specification([_steps("output"), fg("output"), de("output"), a], p, check=check)
        case "shared_inv_fg":
            return Specification([_steps("both"), fg("both")], p, check=updates.check_fg)
        case "shared_inv_de":
            return Specification(
                [de("both"), _steps("input")], p, check=partial(updates.check_de, field=field)
            )
        case "shared_inv_update":
            return Specification(
                [_steps("both"), fg("both"), de("both")], p, follows=partial(_check_update, name)
            )
        case "shared_inv_finish":
            check = partial(updates.check_finish, field=field)
            return Specification([r, de("input"), _steps("input")], p, check=check)
        case "shared_jacobi_signs":
            return Specification([_SYMBOL, fg("input")], p, check=jacobi.check_jacobi_signs)
    return None


def _check_update(name: str, trace: Trace) -> None:
    """It applies the matrix in `steps` to (f, g) and to (d, e)."""
    if [call.operation for call in trace.calls] == [f"{name}_shared_inv_de", f"{name}_shared_inv_fg"]:
        (de, fg), (steps, f, g, d, e) = trace.calls, trace.inputs
        if (de.inputs, fg.inputs, trace.outputs) == (
            [d, e, steps],
            [steps, f, g],
            [*fg.outputs, *de.outputs],
        ):
            return
    raise NotProved("it is not shown to apply one matrix to (f, g) and to (d, e)")
