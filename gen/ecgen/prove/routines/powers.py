"""Specifies the routines that raise an element to a fixed or to a secret power.

Each product adds two exponents, so the proof tracks only each value's exponent. In F_{p^2}, the values themselves
could not be compared without being multiplied out.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from ecgen.prove.core.algebra import grouped
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedField
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.specification import Repeat, Specification, on_elements
from ecgen.prove.core.trace import Datum, Trace, bits_of
from ecgen.prove.core.walks import COUNT, Walk, counted_array

_TABLE_LENGTH = 16
_Exponents = Counter[Hashable]  # of the first input, which is "base", and of the table's entry at each index


def _exponents(name: str, field: StatedField, trace: Trace) -> list[_Exponents | None]:
    """The exponents of each output element. Any inputs between the first element and the last input are the table."""

    def elements(data: Sequence[Datum]) -> list[tuple[Datum, ...]]:
        return list(map(tuple, grouped(data, field.degree)))

    one = (field.montgomery_r % field.prime, 0)[: field.degree]
    known: dict[Sequence[Datum], _Exponents] = {elements(trace.inputs)[0]: Counter(["base"]), one: Counter()}
    for call in trace.calls:
        factors, reads_table = elements(call.inputs), call.inputs[:-1] == trace.inputs[field.degree : -1]
        if call.operation in (f"{name}_mul", f"{name}_sqr") and known.keys() >= set(factors):
            known[tuple(call.outputs)] = known[factors[0]] + known[factors[-1]]
        elif call.operation == f"{name}_shared_scan_{_TABLE_LENGTH}x1" and reads_table:
            known[tuple(call.outputs)] = Counter([call.inputs[-1]])
        else:
            raise NotProved("this is no product of powers of the input", call.line)
    return [known.get(element) for element in elements(trace.outputs)]


def _giving(
    name: str, field: StatedField, wanted: Callable[[Trace], list[_Exponents]]
) -> Callable[[Trace], None]:
    def follows(trace: Trace) -> None:
        if _exponents(name, field, trace) != wanted(trace):
            raise NotProved("the result is not the power that is asked for")

    return follows


def fixed_powers(name: str, field: StatedField, exponents: Sequence[int]) -> Specification:
    powers = on_elements(field, "r", "a", lambda f, x: [f.power(x[0], exponent) for exponent in exponents])
    arguments = [field.argument("r", "output", len(exponents)), powers.arguments[1]]
    follows = _giving(name, field, lambda _: [Counter({"base": exponent}) for exponent in exponents])
    return replace(powers, arguments=arguments, follows=follows)


def small_powers(name: str, field: StatedField) -> Specification:
    return fixed_powers(name, field, range(_TABLE_LENGTH))


def next_byte(name: str, field: StatedField) -> Specification:
    """r = power^256 table[byte / 16]^16 table[byte % 16]. Its callers' proofs treat that as an opaque function."""

    def wanted(trace: Trace) -> list[_Exponents]:
        byte = trace.inputs[-1]
        return [Counter({"base": 256, bits_of(byte, 4, 4): 16, bits_of(byte, 0, 4): 1})]

    def values(residues: Residues, inputs: list[Residue]) -> list[Residue]:
        return [residues.function(("next byte", name, part), *inputs) for part in range(field.degree)]

    arguments = [
        field.argument("r", "output"),
        field.argument("power", "input"),
        field.argument("table", "input", _TABLE_LENGTH),
        # Where p is below 256, the byte's residue is not enough.
        SpecifiedArgument("byte", "input", 0, 255, is_integer=True),
    ]
    return Specification(arguments, field.prime, values, follows=_giving(name, field, wanted))


def secret_power(name: str, field: StatedField) -> Specification:
    """With a^0, ..., a^15 as its table, `next_byte` leads from a^x to a^(256 x + byte): Horner's rule for a^e."""
    exponent, count = counted_array(SpecifiedArgument("e", "input", 0, 255, length=1)), COUNT
    table_of, step = small_powers(name, field).apply, next_byte(name, field).apply
    walk = Walk([exponent])

    def repeats(residues: Residues, a: list[Residue], repeat: Repeat) -> list[Residue]:
        table = table_of(residues, a)
        return repeat(count, table[: field.degree], lambda x: step(residues, [*x[:-1], *table, x[-1]]), walk)

    arguments = [field.argument("r", "output"), field.argument("a", "input"), exponent, count]
    return Specification(arguments, field.prime, repeats=repeats, counts=[count], walks=[walk])
