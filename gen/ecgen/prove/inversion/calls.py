"""Proves that a routine's calls follow the divsteps from (eta, f, g) = (0, p, a), and far enough.

One theorem is trusted. For an odd f and 0 <= g <= f <= 2^b, g is 0 after n steps if 9437 b + 1 <= 4096 n. It is
DIVSTEP_ENDTOEND_BITS_SIMPLE in the Divstep library of HOL Light. Steps keep the greatest common divisor, so f is
then 1 or -1, unless a is 0. If it is, g is always 0 and f is always p. Then no matrix adds e to d, which stays 0,
and all steps treat the Jacobi symbol alike, so that an even number of them leaves it at 1.

Below, (f_n, g_n) is the pair after n steps, and (d, e) are its cofactors. A *batch* is up to 60 steps on the low words,
whose matrix is then applied to the whole numbers. Each class says what an output of a call is known to be.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ecgen.prove.core.listing import NotProved, at_line
from ecgen.prove.core.manifest import StatedField
from ecgen.prove.core.memory import Role
from ecgen.prove.core.trace import Datum, Trace, TracedCall, bits_of, exclusive_or
from ecgen.prove.inversion import divsteps, jacobi
from ecgen.prove.inversion.updates import BATCH, gain

_CALLS = BATCH // divsteps.STEPS  # in a batch, which then has scaled its matrix by 2^60


def least_steps(prime: int) -> int:
    return -(-(9437 * prime.bit_length() + 1) // 4096)


def first_e(field: StatedField) -> int:
    """The start value of e. Each batch multiplies it by `gain`, and it must end as the square of Montgomery's R."""
    batches = -(-least_steps(field.prime) // BATCH)
    return field.montgomery_r**2 * pow(gain(field), -batches, field.prime) % field.prime


@dataclass(frozen=True)
class _StepWords:
    """The words that the step kernels work on, after n steps and `calls` calls into a batch that began at `start`.

    They are eta_n; the low 64 - 20 `calls` bits of `pair_sign` (f_n, g_n); and `sign` times the batch's matrix so far,
    which each call scales as if it took 20 steps.
    """

    start: int
    n: int
    calls: int = 0
    sign: int = 1
    pair_sign: int = 1

    def after(self, steps: int, sign: int) -> "_StepWords":
        return _StepWords(self.start, self.n + steps, self.calls + 1, sign * self.sign, sign * self.pair_sign)

    def is_batch_from(self, n: int) -> bool:
        return (self.start, self.calls) == (n, _CALLS)


@dataclass(frozen=True)
class _Pair:
    """The whole numbers (f_n, g_n), both times `sign`."""

    n: int
    sign: int = 1


@dataclass(frozen=True)
class _Cofactors:
    """(d, e), where (d, e) a is congruent to `scale` (f_n, g_n)."""

    n: int
    scale: int


@dataclass(frozen=True)
class _Inverse:
    """`scale` / a, or 0 where a is 0."""

    scale: int


@dataclass(frozen=True)
class _Negations:
    """How often the Jacobi symbol was negated in n steps.

    From step `start` on, the count has the falls of the batch's reference pair in place of f's; see jacobi.py.
    """

    start: int
    n: int


def check_inverse(name: str, field: StatedField, trace: Trace) -> None:
    if _DivstepCalls(name, field, trace).meanings.get(tuple(trace.outputs)) != _Inverse(
        field.montgomery_r**2 % field.prime
    ):
        raise NotProved("the output is not shown to be the inverse")


def check_is_square(name: str, field: StatedField, trace: Trace) -> None:
    """A stored element is a square if the element is one, since Montgomery's R is."""
    if any(call.operation in ("divsteps", *divsteps.OPENING) for call in trace.calls):
        raise NotProved("divsteps negates f and g, which the Jacobi symbol does not follow")
    run = _DivstepCalls(name, field, trace)
    for parts, meaning in run.meanings.items():
        if isinstance(meaning, _Negations) and trace.outputs == [exclusive_or(bits_of(parts[0], 0, 1), 1)]:
            run.require_enough(meaning.n)
            is_settled = meaning.start == meaning.n and meaning.n % 2 == 0
            if is_settled and pow(field.montgomery_r, field.prime // 2, field.prime) == 1:
                return
    raise NotProved("the result is not shown to be whether the Jacobi symbol is not -1")


class _DivstepCalls:
    """Follows the calls of a trace, and refuses one that is given anything but what the steps so far have made."""

    def __init__(self, name: str, field: StatedField, trace: Trace) -> None:
        self.name, self.field = name, field
        # What each argument is known to be, keyed by its parts.
        self.meanings: dict[tuple[Datum, ...], object] = {
            tuple(trace.inputs): "a",
            (0, 0, 0): _Negations(0, 0),
        }
        for call in trace.calls:
            given = [self.meanings.get(parts) for parts in _by_argument(call, call.inputs, "output")]
            with at_line(call.line):
                results = self.results(call.operation, given)
            self.meanings.update(zip(_by_argument(call, call.outputs, "input"), results, strict=True))

    def results(self, operation: str, given: list[object]) -> Sequence[object]:
        p = self.field.prime
        kernel = "jacobi" if operation == jacobi.OPERATION else operation.removeprefix(f"{self.name}_shared_")
        match kernel, *given:
            case "inv_start", "a":
                return _StepWords(0, 0), _Pair(0), _Cofactors(0, first_e(self.field))
            case "divsteps", _StepWords() as steps if steps.calls < _CALLS:
                return [steps.after(divsteps.STEPS, -1)]
            case _, _StepWords(calls=0) as steps if operation in divsteps.OPENING:
                return [steps.after(divsteps.OPENING[operation], -1)]
            case "inv_fg", _StepWords() as steps, _Pair(n, sign) if steps.is_batch_from(n):
                return _StepWords(steps.n, steps.n, pair_sign=sign * steps.sign), _Pair(
                    steps.n, sign * steps.sign
                )
            case "inv_de", _Cofactors(n, scale), _StepWords() as steps if steps.is_batch_from(n):
                return [_Cofactors(steps.n, steps.sign * scale * gain(self.field) % p)]
            case "inv_finish", _Cofactors(n, scale), _StepWords() as steps if steps.is_batch_from(n):
                self.require_enough(steps.n)
                return [_Inverse(steps.pair_sign * steps.sign * scale * gain(self.field) % p)]
            case "jacobi", _StepWords(start, n, calls) as steps, symbol if (
                calls < _CALLS and symbol == _Negations(start, n)
            ):
                return steps.after(jacobi.STEPS, 1), _Negations(start, n + jacobi.STEPS)
            case "jacobi_signs", _Negations() as symbol, pair if pair == _Pair(symbol.n):
                return [_Negations(symbol.n, symbol.n)]
        raise NotProved(f"{operation} is not given what the divsteps so far have made")

    def require_enough(self, steps: int) -> None:
        if steps < (least := least_steps(self.field.prime)):
            raise NotProved(f"it takes {steps} divsteps, and the bound asks for {least}")


def _by_argument(call: TracedCall, data: Sequence[Datum], without: Role) -> list[tuple[Datum, ...]]:
    """Groups a call's inputs or outputs by argument, skipping the arguments of the other role."""
    rest = iter(data)
    arguments = (argument for argument in call.specification.arguments if argument.role != without)
    return [tuple(next(rest) for _ in range(argument.parts)) for argument in arguments]
