"""A script as a careful user would write it without the compiler: one public field function per operation."""

from collections import Counter
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from ecgen.measure.subject import Subject
from ecgen.measure.templates import fill

_SCALINGS = {
    Fraction(-1): "neg",
    Fraction(2): "mul2",
    Fraction(3): "mul3",
    Fraction(1, 2): "div2",
    Fraction(3, 2): "mul3div2",
}
_SMALL_LIMIT = 1 << 32

_Call = tuple[str, list[int], list[str]]  # a function, its operands' positions, and literal arguments


def plain_calls_source(subject: Subject, name: str, symbol: str) -> str:
    """C that defines `symbol`, with the signature of the script's function, and `symbol_setup`."""
    script = subject.scripts[name]
    field, element = subject.fields[script["field"]], f"{subject.prefix}_{script['field']}"
    inputs, results = len(script["inputs"]), script["results"]
    constants, calls = choose_calls(script)
    pointers = {position: f"in{position}" for position in range(inputs)}
    pointers |= {position: f"&{symbol}_constant{position}" for position in constants}
    pointers |= {p: f"out{results.index(p)}" if p in results else f"&t{p}" for p in calls}

    statements = []
    for position, (function, operands, literals) in calls.items():
        target, sources = pointers[position], [pointers[operand] for operand in operands]
        if function == "select":
            condition, if_zero, otherwise = sources
            statements.append(f"*{target} = *{otherwise}")
            statements.append(f"{element}_cmov({target}, {if_zero}, {element}_is_zero({condition}))")
        else:
            statements.append(f"{element}_{function}({', '.join([target, *sources, *literals])})")
    statements += [f"*out{i} = *{pointers[p]}" for i, p in enumerate(results) if pointers[p] != f"out{i}"]

    def encoding(parts: tuple[Fraction, ...]) -> bytes:
        residues = (part.numerator * pow(part.denominator, -1, field.prime) % field.prime for part in parts)
        return b"".join(residue.to_bytes(field.size // field.degree, "little") for residue in residues)

    read = {*results, *(operand for _, operands, _ in calls.values() for operand in operands)}
    return fill(
        "plain_calls.c",
        name=name,
        symbol=symbol,
        field=element,
        constants={p: encoding(parts[: field.degree]) for p, parts in constants.items() if p in read},
        parameters=[f"{element} *out{i}" for i in range(len(results))]
        + [f"const {element} *in{i}" for i in range(inputs)],
        temporaries=[f"t{position}" for position in calls if position not in results],
        statements=statements,
    )


def choose_calls(script: Mapping[str, Any]) -> tuple[dict[int, tuple[Fraction, ...]], dict[int, _Call]]:
    """The constants and the calls of a formula in the manifest, by the positions of their values."""
    operations = dict(enumerate(map(str.split, script["operations"]), len(script["inputs"])))
    constants = {p: tuple(map(Fraction, rest)) for p, (kind, *rest) in operations.items() if kind == "const"}
    steps = {p: (kind, list(map(int, rest))) for p, (kind, *rest) in operations.items() if kind != "const"}
    uses = Counter([*script["results"], *(operand for _, operands in steps.values() for operand in operands)])
    calls: dict[int, _Call] = {}

    def absorb(position: int, function: str) -> list[int]:
        """Takes back a call of `function` whose result has no other use, and returns its operands."""
        fits = position in calls and calls[position][0] == function and uses[position] == 1
        return calls.pop(position)[1] if fits else []

    for position, (kind, operands) in steps.items():
        call: _Call = _product(operands, constants) if kind == "mul" else (kind, operands, [])
        if kind == "sub" and (doubled := absorb(operands[1], "mul2")):
            call = ("dblsub", [operands[0], *doubled], [])
        elif call[0] == "div2" and (tripled := absorb(call[1][0], "mul3")):
            call = ("mul3div2", tripled, [])
        calls[position] = call
    return constants, calls


def _product(operands: list[int], constants: Mapping[int, tuple[Fraction, ...]]) -> _Call:
    left, right = operands
    if left == right:
        return "sqr", [left], []
    for factor, other in ((left, right), (right, left)):
        if factor not in constants:
            continue
        real, imaginary = constants[factor]
        if not imaginary and real in _SCALINGS:
            return _SCALINGS[real], [other], []
        if not imaginary and real.denominator == 1 and 0 <= real < _SMALL_LIMIT:
            return "mul_small", [other], [f"{real}u"]
    return "mul", operands, []
