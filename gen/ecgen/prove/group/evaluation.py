"""Runs a formula on polynomials in the coordinates of two points."""

import itertools
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction

from ecgen.prove.core.cases import ProofCase
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedFormula
from ecgen.prove.group.curve import Group
from ecgen.prove.group.forms import Coordinates
from ecgen.prove.group.ring import Polynomial, Ring

_MOST_CARRIED = 4  # from one doubling to the next: X, Y and Z, and T or a Z^4
_ARITHMETIC: dict[str, Callable[..., Polynomial]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "neg": operator.neg,
    "conj": Polynomial.conjugate,
}

# Takes the live values X, Y, Z and any further one. If they hold 2P, it gives the same values for P, and else None.
Restart = Callable[[Coordinates], Coordinates | None]


class Operands:
    """P = (x1, y1) and Q = (x2, y2), two unknown points of the curve. z1 and z2 are their Zs, which are never 0."""

    def __init__(self, group: Group, case: ProofCase) -> None:
        self.group, self.case, self.ring = group, case, Ring(group.field)
        self.zero, self.one = self.ring.constant(0), self.ring.constant(1)
        self.a, self.b = group.coefficients(self.ring)
        self.x1, self.y1, self.x2, self.y2 = (self.ring.unknown() for _ in range(4))
        self.z1, self.z2 = (self.ring.unknown(is_unit=True) for _ in range(2))
        self.equations = [group.equation(self.x1, self.y1), group.equation(self.x2, self.y2)]
        self.nonzero: list[Polynomial] = []  # what the case in hand keeps from being 0

    def are_equal(self, left: Coordinates, right: Coordinates) -> bool:
        """Whether the two lists have the same values for all points P and Q of the curve."""
        return not any((a - b).modulo(self.equations) for a, b in zip(left, right, strict=True))

    def unit_ratio(self, value: Polynomial, other: Polynomial) -> Polynomial | None:
        """The unit u for which value = u other for all points of the curve, if there is one."""
        own, wanted = value.modulo(self.equations), other.modulo(self.equations)
        ratio = own and wanted and own.leading_term.divided_by(wanted.leading_term)
        return ratio if ratio and ratio.is_unit and own == wanted * ratio else None

    def without_nonzero_factors(self, value: Polynomial) -> Polynomial:
        for factor in self.nonzero:
            while value and not factor.is_constant and (quotient := value.divided_by(factor)):
                value = quotient
        return value

    def is_nonzero(self, value: Polynomial) -> bool:
        """Whether it is shown never to be 0."""
        return self.without_nonzero_factors(value).is_unit

    def run(
        self,
        formula: StatedFormula,
        inputs: Coordinates,
        results: int,
        restart: Restart | None = None,
        most_restarts: int = 0,
    ) -> tuple[list[Polynomial], int]:
        """Returns the formula's outputs, of which there must be `results`, and the number of *restarts*.

        Several doublings in a row would be too large to multiply out. So wherever the live values that depend on P are
        shown to hold 2P, the run restarts: it renames 2P as P, which leaves one doubling fewer to check.
        """
        if len(inputs) != len(formula.inputs) or results != len(formula.results) or formula.state:
            raise NotProved("its arguments are not those of its role")
        operations = [(kind, args) for kind, *args in map(str.split, formula.operations)]
        last_use = {
            int(arg): position
            for position, (kind, args) in enumerate(operations, len(inputs))
            for arg in (() if kind == "const" else args)
        } | dict.fromkeys(formula.results, len(inputs) + len(operations))
        values, restarts = list(inputs), 0
        product = self.x1 * self.y1 * self.z1
        of_p = (product * product.conjugate()).variables()
        carried = [position for position, value in enumerate(values) if value.variables() & of_p]
        for position, (kind, args) in enumerate(operations, len(inputs)):
            values.append(self._apply(kind, args, values, restarts))
            if not restart or restarts == most_restarts:
                continue
            carried = [held for held in (*carried, position) if last_use.get(held, 0) > position]
            carried = [held for held in carried if held < position or values[held].variables() & of_p]
            for order in itertools.permutations(carried) if 3 <= len(carried) <= _MOST_CARRIED else ():
                if fresh := restart([values[held] for held in order]):
                    for held, value in zip(order, fresh, strict=True):
                        values[held] = value
                    restarts += 1
                    break
        return [values[position] for position in formula.results], restarts

    def _apply(self, kind: str, args: Sequence[str], values: Coordinates, restarts: int) -> Polynomial:
        """A `select`'s case is keyed by `restarts`, as after a restart the same polynomial stands for another value."""
        if kind == "const":
            return self.ring.constant(*map(Fraction, args[: self.group.field.degree]))
        given = [values[int(position)] for position in args]
        if kind in _ARITHMETIC:
            return _ARITHMETIC[kind](*given)
        if kind != "select":
            raise NotProved(f"it has the unknown operation `{kind}`")
        test, if_zero, otherwise = given
        is_zero = not test or (not self.is_nonzero(test) and self.case.holds((restarts, test)))
        return if_zero if is_zero else otherwise
