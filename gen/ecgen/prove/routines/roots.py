"""The routines that find a root of a square where no single power does: where p is 1 mod 8, and in F_{p^2}.

What they give for a non-square does not matter, since `sqrt` squares the result and compares.
"""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from ecgen.prove.core.cases import ProofCase, in_every_case
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedField, StatedLibrary
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.specification import Specification, on_elements
from ecgen.prove.core.trace import Datum, Trace, TracedCall, exclusive_or
from ecgen.prove.group.elements import element_contracts
from ecgen.prove.group.facts import Facts
from ecgen.prove.group.interpreter import CallContract, Interpreter
from ecgen.prove.group.kinds import ElementsKind
from ecgen.prove.group.ring import Polynomial

_NO_BIT = -1  # stands for the constant 1 among the bits of an exponent


def of_root(manifest: StatedLibrary, _path: str, operation: str) -> Specification | None:
    name, _, rest = operation.partition("_")
    if name not in manifest.fields:
        return None
    field = manifest.fields[name]
    if rest == "shared_root_of_square" and (field.degree == 2 or field.prime % 8 == 1):
        root = replace(on_elements(field, "r", "a", lambda f, x: [f.root_of_square(x[0])]), has_choice=True)
        if field.degree == 1:
            return replace(root, follows=_TonelliShanks(name, field).check_root)
        return replace(root, follows=partial(_check_in_extension, name.removesuffix("2"), field))
    if (match := re.fullmatch(r"shared_logarithm_([1-9]\d{0,3})", rest)) and field.degree == 1:
        arguments = [SpecifiedArgument("e", "output", 1, 1, int(match[1])), field.argument("t", "input")]
        return Specification(arguments, field.prime, follows=_TonelliShanks(name, field).check_logarithm)
    return None


@dataclass(frozen=True)
class _Power:
    """a^of_a g^of_g, where the exponent of g is a sum of unknown bits with these weights."""

    of_a: int
    of_g: dict[int, int]


class _TonelliShanks:
    """Let p - 1 = 2^s q and g have order 2^s. For a square a other than 0, a^q = g^(-2E) for an E of s - 1 bits.

    Every element in these routines is a product of powers of a and g, so the proof tracks only the exponents.
    """

    def __init__(self, name: str, field: StatedField) -> None:
        self.name, self.field, self.span = name, field, (field.prime - 1) & (1 - field.prime)
        self.twos, self.q = self.span.bit_length() - 1, field.prime // self.span
        self.powers: dict[Datum, _Power] = {}
        self.bits: dict[Datum, int] = {}  # which of the unknown bits each flag is

    @cached_property
    def constants(self) -> dict[Datum, _Power]:
        """1, and g squared any number of times."""
        p, radix = self.field.prime, self.field.montgomery_r
        g = next(pow(n, self.q, p) for n in itertools.count(2) if pow(n, p // 2, p) != 1)
        squares = itertools.accumulate(range(self.twos), lambda x, _: x * x % p, initial=g)
        return {x * radix % p: self.power(0, {_NO_BIT: 1 << i}) for i, x in enumerate(squares)}

    def power(self, of_a: int, *of_g: dict[int, int]) -> _Power:
        total: Counter[int] = Counter()
        for weights in of_g:
            total.update(weights)
        return _Power(of_a, {bit: weight % self.span for bit, weight in total.items() if weight % self.span})

    def exponent(self, bits: Sequence[int]) -> dict[int, int]:
        """The exponent of g in h^(-E), where E has these n bits and h = g^(2^(s - n)), which has order 2^n."""
        return self.power(0, {bit: -(self.span >> len(bits) - i) for i, bit in enumerate(bits)}).of_g

    def reduced(self, x: _Power) -> _Power:  # replaces each factor a^q by g^(-2E)
        times, rest = divmod(x.of_a, self.q)
        return self.power(
            rest, x.of_g, {bit: times * w for bit, w in self.exponent(range(self.twos - 1)).items()}
        )

    def check_logarithm(self, trace: Trace) -> None:
        """The routine is given h^(-E), with h as in `exponent`, and must give the bits of E."""
        bits = range(len(trace.outputs))
        if len(bits) >= self.twos:
            raise NotProved("no element has that order")
        self.follow(trace, _Power(0, self.exponent(bits)))
        if [self.bits.get(output) for output in trace.outputs] != list(bits):
            raise NotProved("its outputs are not shown to be the bits of the logarithm")

    def check_root(self, trace: Trace) -> None:
        """The root has a factor a, so it is also right for a = 0."""
        self.follow(trace, _Power(1, {}))
        root = self.powers.get(trace.outputs[0])
        if (
            not root
            or root.of_a < 1
            or self.reduced(self.power(2 * root.of_a - 1, root.of_g, root.of_g)) != _Power(0, {})
        ):
            raise NotProved("the square of its result is not shown to be its operand")

    def follow(self, trace: Trace, given: _Power) -> None:
        self.powers, self.bits = self.constants | {trace.inputs[0]: given}, {}
        for call in trace.calls:
            if not self.is_understood(call):
                raise NotProved(
                    f"{call.operation} is not shown to be a step of Tonelli and Shanks", call.line
                )

    def is_understood(self, call: TracedCall) -> bool:
        field, _, operation = call.operation.partition("_")
        x = [self.powers[datum] for datum in call.inputs if datum in self.powers]
        if operation == "cmov":  # its flag is no power, though a 1 may look like one
            x = [self.powers[datum] for datum in call.inputs[:2] if datum in self.powers]
        if field != self.name or len(x) != len(call.inputs) - (operation == "cmov"):
            return False
        result = call.outputs[0]
        if operation in ("mul", "sqr"):
            self.powers[result] = self.power(x[0].of_a + x[-1].of_a, x[0].of_g, x[-1].of_g)
        elif operation == "shared_root_power" and not x[0].of_g:
            self.powers[result] = _Power(x[0].of_a * (self.q // 2), {})
        elif operation == "cmov" and call.inputs[2] in self.bits:
            step = self.power(x[1].of_a - x[0].of_a, x[1].of_g, {bit: -w for bit, w in x[0].of_g.items()})
            if step.of_a or step.of_g.keys() - {_NO_BIT}:
                return False
            added = {self.bits[call.inputs[2]]: step.of_g.get(_NO_BIT, 0)}
            self.powers[result] = self.power(x[0].of_a, x[0].of_g, added)
        elif operation == "equal" and x[1] == _Power(0, {}) and (bits := self.logarithm(x[0], 1)):
            self.bits[exclusive_or(result, 1)] = bits[0]
        elif operation.startswith("shared_logarithm_") and (bits := self.logarithm(x[0], len(call.outputs))):
            self.bits.update(zip(call.outputs, bits, strict=True))
        else:
            return False
        return True

    def logarithm(self, x: _Power, count: int) -> list[int] | None:
        """The bits of E, if x is h^(-E)."""
        x = self.reduced(x)
        bits = sorted(x.of_g, key=lambda bit: -x.of_g[bit])
        return (
            bits
            if len(bits) == count and _NO_BIT not in bits and x == _Power(0, self.exponent(bits))
            else None
        )


def _check_in_extension(base_name: str, extension: StatedField, trace: Trace) -> None:
    """The square is (x + y i)^2, where each of x and y is 0 or not. The routine computes on its parts, in F_p."""
    base, i_squared = replace(extension, degree=1), extension.i_squared

    def square(x: Polynomial, y: Polynomial) -> list[Polynomial]:
        return [x * x + y * y * i_squared, x * y * 2]

    def check(case: ProofCase) -> None:
        facts = Facts(base, case)
        x, y = (facts.zero if case.holds(name) else facts.ring.unknown(is_unit=True) for name in "xy")

        def square_root(_: Facts, given: Sequence[Polynomial]) -> tuple[list[Polynomial], bool]:
            """Either root of a square. A square other than 0, times or over i^2, is no square and gives 0."""
            for root in (x, y, x * x - y * y * i_squared, facts.zero):
                if given[0] == root * root:
                    return [-root if case.holds(("negated", root)) else root], True
                if root.is_unit and root * root in (
                    given[0] * i_squared,
                    given[0] * pow(i_squared, -1, base.prime),
                ):
                    return [facts.zero], False
            raise NotProved("it takes a root of what is not shown to be a square or none")

        contracts = element_contracts(base) | {
            "sqrt": replace(element_contracts(base)["sqrt"], function=square_root)
        }

        def contract_of(call: TracedCall) -> CallContract:
            field, _, operation = call.operation.partition("_")
            if field != base_name or operation not in contracts or call.specification.prime != base.prime:
                raise NotProved("it is no operation of F_p")
            return contracts[operation]

        interpreter, parts = Interpreter(facts, contract_of), ElementsKind(base, 2)
        interpreter.run(trace, parts.write(facts, square(x, y)))
        if square(*interpreter.read(parts, trace.outputs)) != square(x, y):
            raise NotProved("the square of its result is not shown to be its operand")

    in_every_case(check)
