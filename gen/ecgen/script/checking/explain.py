"""Writes the message for a failed check: which output is wrong, and at which point."""

import math
from collections import Counter
from fractions import Fraction

from ecgen.field.element import Element, reconstructed
from ecgen.script.checking.decide import Decision
from ecgen.script.checking.points import Sample
from ecgen.script.checking.problem import Problem
from ecgen.script.model import Identity, Script
from ecgen.script.nodes import cone
from ecgen.script.report import Failure, either
from ecgen.script.signature import default_order

_SHORT = 1 << 40  # a random residue of 256 bits is never a quotient of two such numbers


def explain(script: Script, decision: Decision, prime: int | None) -> list[Failure]:
    """A failure for each wrong check. Raises InputError where the likely cause is a misspelt name in a check line."""
    right = [check for index, check in enumerate(script.checks) if index not in decision.wrong]
    cleared = {name for check in right for name in _outputs_tested(script, check)}
    point = decision.counterexample
    values, modulus = _counterexample(decision.problem, point, prime) if point else ({}, None)
    shown = ", ".join(f"{name} = {value}" for name, value in values.items())
    example = f"\n  counterexample: {shown}" + (f" (mod {modulus})" if modulus else "") if values else ""
    failures = []
    for index in decision.wrong:
        check = script.checks[index]
        _refuse_strays(script, check)
        tested = _outputs_tested(script, check)
        suspects = [name for name in tested if name not in cleared] or tested
        is_defined = point is not None and point[decision.problem.checks[index]] is not None
        message = "this expression " + ("is not zero" if is_defined else "always divides by zero")
        if suspects:
            doubt = " (this check cannot tell which)" if suspects[1:] else ""
            message = f"{either(suspects)} is wrong{doubt}: {message}"
        at, text = check.expression.location, check.expression.text
        message = at.annotate(f"check failed: {message}") + example
        failures.append(Failure(str(at), text, tuple(suspects), values, modulus, message))
    return failures


def _refuse_strays(script: Script, check: Identity) -> None:
    """Refuses a check that reads a name which only check lines mention."""
    if strays := script.strays.intersection(cone(script.nodes, [check.node], definitions=True)):
        node = script.nodes[min(strays)]
        raise node.location.error(f"{node.name} is used but never defined, so this check cannot hold")


def _outputs_tested(script: Script, check: Identity) -> list[str]:
    """The outputs that the check names, or else those that it reaches through other names."""
    if named := [name for name in script.outputs if name in check.expression.names]:
        return named
    reached = set(cone(script.nodes, [check.node], definitions=True, ends=set(script.outputs.values())))
    return [name for name, position in script.outputs.items() if position in reached]


def _counterexample(problem: Problem, point: Sample, prime: int | None) -> tuple[dict[str, str], str | None]:
    """The values of the free names, and their modulus unless all are plain fractions."""
    integers: Counter[str] = Counter()
    for symbol, (name, index) in problem.bits.items():
        integers[name] += bool(point.symbols[symbol]) << index
    symbols: dict[str, Element] = {}
    for symbol in problem.variables:
        if symbol in problem.opaque or symbol in problem.bits:
            continue
        value, conjugate = point.symbols[symbol], problem.conjugates.get(symbol, symbol)
        is_implied = conjugate < symbol and point.symbols.get(conjugate) == value.conjugate()
        if symbol != problem.unit and not is_implied:
            symbols[problem.nodes[symbol].name] = value
    modulus = point.field.prime
    fractions = {part: _short_fraction(part, modulus) for value in symbols.values() for part in value.parts}
    is_rational = modulus != prime and None not in fractions.values()
    values = {name: str(value) for name, value in integers.items()}
    for name in default_order(symbols):
        real, imaginary = (fractions[part] if is_rational else part for part in symbols[name].parts)
        values[name] = f"[{real}, {imaginary}]" if imaginary else str(real)
    return values, None if is_rational else str(modulus)


def _short_fraction(value: int, modulus: int) -> Fraction | None:
    """The residue as a quotient of two short integers, if it is one."""
    numerator, denominator = reconstructed(value, modulus, _SHORT - 1)
    is_short = abs(denominator) < _SHORT and math.gcd(numerator, denominator) == 1
    return Fraction(numerator, denominator) if is_short else None
