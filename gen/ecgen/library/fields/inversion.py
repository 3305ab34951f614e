"""Inversion and the test for squares, as loops over divsteps. limb/inversion.py explains batches, f, g, d and e."""

from functools import partial

from ecgen.compile.definitions import RoutineDefinition, WordKernel
from ecgen.field.plan import FieldType
from ecgen.field.shape import WORD_BITS
from ecgen.library.core.kernels import KernelSet
from ecgen.library.fields.routines import internal
from ecgen.limb import jacobi
from ecgen.limb.divsteps import BATCH_BITS, CALLS_PER_BATCH, STATE_WORDS, divsteps
from ecgen.limb.inversion import Inversion
from ecgen.routine import ir
from ecgen.routine.ir import Array, Call, Counter, Loop, Routine
from ecgen.routine.programs.elements import Elements

_JACOBI_STEPS = "fe_shared_jacobi_steps"  # like `divsteps`, it serves every field
_BITS_PER_BATCH = 42  # on average, the binary GCD halves 1.41 times for each bit of p


def add_inversion(kernels: KernelSet, field: FieldType) -> dict[str, object]:
    """Returns what the C of `inv_vartime` needs."""
    plan, inversion = field.plan, Inversion(field.plan)
    kernels.add(WordKernel("divsteps", divsteps, is_local=True))
    opening = partial(divsteps, count=inversion.opening_steps, opens_batch=True)
    kernels.add(WordKernel(_opening(field), opening, is_local=True))
    kernels.add(WordKernel(_JACOBI_STEPS, jacobi.jacobi_steps, is_local=True))
    signs = partial(jacobi.jacobi_signs, signed_words=inversion.signed_words)
    kernels.add(WordKernel(internal(field, "jacobi_signs"), signs, field, is_local=True))
    for name, make in {
        "inv_start": inversion.start,
        "inv_fg": inversion.update_fg,
        "inv_de": inversion.update_de,
    }.items():
        kernels.add(WordKernel(internal(field, name), make, field, is_local=True))
    kernels.add(WordKernel(internal(field, "inv_finish"), inversion.finish, field))
    kernels.add(RoutineDefinition(f"{field.name}_inv", _inverse(field), field))
    kernels.add(RoutineDefinition(f"{field.name}_is_square", _is_square(field), field))
    kernels.add(RoutineDefinition(internal(field, "inv_update"), _update(field), field))
    fewest = plan.bits // _BITS_PER_BATCH
    return {
        "signed_words": inversion.signed_words,
        "residue_words": inversion.residue_words,
        "fewest_batches": fewest,  # about what a random input needs
        # The start of e. It cancels the factor that so many batches leave, with one more for `inv_finish`.
        "first_e": field.stored(plan.montgomery_r * inversion.undoing(fewest + 1) << BATCH_BITS),
        "further_batch": field.stored(inversion.undoing(1)),  # the element that makes up for each one more
    }


def _opening(field: FieldType) -> str:
    return f"fe_shared_divsteps_{Inversion(field.plan).opening_steps}"


def _state(field: FieldType, role: ir.Role = "local") -> tuple[Array, Array, Array]:
    inversion = Inversion(field.plan)
    return (
        Array("steps", STATE_WORDS, role),
        Array("fg", 2 * inversion.signed_words, role),
        Array("de", 2 * inversion.residue_words, role),
    )


def _call(field: FieldType, operation: str, *arrays: Array) -> Call:
    return Call(internal(field, operation), tuple(array[0] for array in arrays))


def _inverse(field: FieldType) -> Routine:
    """The last batch updates only d, as the low bits in `steps` already show the sign of f."""
    f, (steps, fg, de) = Elements(field), _state(field)
    r, a = f.element("r", "output").array, f.element("a", "input").array
    take_steps = [
        Call(name, (steps[0],)) for name in (_opening(field), *["divsteps"] * (CALLS_PER_BATCH - 1))
    ]
    # The next steps wait only for (f, g), so it goes first. That resets the matrix, so (d, e) is updated from a copy.
    taken = Array("taken", STATE_WORDS)
    batch: tuple[ir.Statement, ...] = (
        *take_steps,
        ir.Copy(taken[0], steps[0], WORD_BITS * STATE_WORDS),
        _call(field, "inv_fg", steps, fg),
        _call(field, "inv_de", de, taken),
    )
    body: tuple[ir.Statement, ...] = (
        _call(field, "inv_start", steps, fg, de, a),
        Loop(Counter("batch"), 0, Inversion(field.plan).batches - 1, batch),
        *take_steps,
        _call(field, "inv_finish", r, de, steps),
    )
    return Routine("r = 1/a, and 0 for 0", (r, a), body)


def _update(field: FieldType) -> Routine:
    steps, fg, de = _state(field, "both")
    body = _call(field, "inv_de", de, steps), _call(field, "inv_fg", steps, fg)
    return Routine("applies the matrix in steps to (d, e) and to (f, g)", (steps, fg, de), body)


def _is_square(field: FieldType) -> Routine:
    a, (steps, fg, de) = Elements(field).element("a", "input").array, _state(field)
    symbol = Array("symbol", jacobi.SYMBOL_WORDS)
    batch = (
        *[Call(_JACOBI_STEPS, (steps[0], symbol[0]))] * CALLS_PER_BATCH,
        _call(field, "inv_fg", steps, fg),
        _call(field, "jacobi_signs", symbol, fg),
    )
    body = (
        _call(field, "inv_start", steps, fg, de, a),
        *ir.fill(symbol[0], [0] * symbol.length),
        Loop(Counter("batch"), 0, jacobi.batches(field.plan.bits), batch),
    )
    is_square = ir.Xor(ir.Bit(symbol, ir.Index(0)), 1)
    return Routine("returns whether the Jacobi symbol (a | p) is not -1", (a,), body, is_square)
