"""A formula's cost and its contiguous dependencies, counted as Longa and Gebotys do.

A contiguous dependency is an operation that reads the result of the one just before it.

a - 2b within one statement is a DblSub. A subtraction directly followed by a DblSub from its result is a SubDblSub. A
DblSub whose one use is to be subtracted from directly afterwards (a - 2b - c) is listed as two operations but runs as
one. A merged operation waits only for the operands of its first part.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from ecgen.field.addition_chain import addition_chain, chain_cost
from ecgen.formula.graph import Constant, Formula, Operation
from ecgen.formula.rolling import roll

_TWO = Constant(Fraction(2))
_NAMED_BELOW = 100  # Mul8 and Div2, but MulC for a curve's parameter
_LABELS = {"inv": "I", "sqrt": "Sqrt", "is_square": "IsSquare", "is_odd": "IsOdd"}
_LISTING = (  # the order in which a cost names its operations
    *("I", "Sqrt", "IsSquare", "M", "S"),
    *("Add", "Sub", "DblSub", "SubDblSub", "Mul", "MulC", "Div", "Neg", "Conj"),
    *("Select", "IsOdd", "Bit"),
)


@dataclass(frozen=True)
class FormulaCost:
    counts: Mapping[str, int]  # in the order of listing
    repeated: str = ""  # what the loops with a count add, as in "+n*(2M+1S)"

    def __str__(self) -> str:
        text = "".join(f"+{count}{label}" for label, count in self.counts.items()) + self.repeated
        return text.removeprefix("+") or "0"


@dataclass(frozen=True)
class LoopCost:
    """A loop that stays one in the compiled code."""

    line: int
    rounds: int | str  # a number, or the name of a count
    cost: str  # of one round


@dataclass
class _CountedOperation:
    """One operation as the cost counts it, which may be several of the formula's."""

    labels: list[str]
    reads: list[int]  # positions in the formula
    results: list[int]


def cost_of(*formulas: Formula) -> FormulaCost:
    """The cost of all these formulas together."""
    counts = Counter(label for formula in formulas for step in _steps(formula) for label in step.labels)
    bodies: dict[str, list[Formula]] = {}
    for formula in formulas:
        for count, _, body in _repeats(formula):
            bodies.setdefault(count, []).append(body)
    repeated = "".join(f"+{count}*({cost_of(*of_count)})" for count, of_count in bodies.items())
    return FormulaCost({label: counts[label] for label in sorted(counts, key=_listing_order)}, repeated)


def _repeats(formula: Formula) -> Iterator[tuple[str, int, Formula]]:
    """The name of the count, the line and the body of each loop whose count comes at run time."""
    for operation in formula.operations:
        if operation.body:
            yield formula.operations[operation.args[0]].name, operation.number, operation.body


def loop_costs(formula: Formula) -> Iterator[LoopCost]:
    for loop in roll(formula):
        yield LoopCost(loop.line, loop.rounds, str(cost_of(loop.body)))
        yield from loop_costs(loop.body)
    for count, line, body in _repeats(formula):
        yield LoopCost(line, count, str(cost_of(body)))
        yield from loop_costs(body)


def dependencies_as_written(formula: Formula) -> int:
    """The contiguous dependencies in the script's order. A long loop counts round by round; a run-time count is 1."""
    loops = roll(formula)
    rolled = {position for loop in loops for position in range(loop.start, loop.end)}
    steps = [step for step in _steps(formula) if step.results[0] not in rolled]
    bodies = [(loop.rounds, loop.body) for loop in loops]
    bodies += [
        (1, op.body) for position, op in enumerate(formula.operations) if op.body and position not in rolled
    ]
    own = sum(not set(before.results).isdisjoint(step.reads) for before, step in pairwise(steps))
    return own + sum(rounds * dependencies_as_written(body) for rounds, body in bodies)


def _listing_order(label: str) -> tuple[int, int]:
    word = label.rstrip("0123456789")
    return _LISTING.index(word), int(label[len(word) :] or 0)


def _steps(formula: Formula) -> list[_CountedOperation]:
    operations = formula.operations
    uses = Counter(arg for operation in operations for arg in operation.args)
    uses.update(position for _, position in formula.outputs)

    def is_inline_doubling(position: int) -> bool:
        operation = operations[position]
        doubles = operation.kind == "mul" and any(operations[arg].value == _TWO for arg in operation.args)
        return doubles and not operation.name and uses[position] == 1

    absorbed = {op.args[1] for op in operations if op.kind == "sub" and is_inline_doubling(op.args[1])}
    steps: list[_CountedOperation] = []
    for position, operation in enumerate(operations):
        if operation.kind in ("input", "const", "repeat", "carried") or position in absorbed:
            continue
        if operation.kind == "pow":
            products, squares = chain_cost(addition_chain(operation.number))
            steps.append(
                _CountedOperation(["S"] * squares + ["M"] * products, list(operation.args), [position])
            )
            continue
        label, reads = _label(formula, operation), list(operation.args)
        if label == "Sub" and reads[1] in absorbed:
            label, reads = "DblSub", [reads[0], *operations[reads[1]].args]
        before = steps[-1].labels if steps and steps[-1].results == reads[:1] else None
        if (before, label) == (["Sub"], "DblSub"):
            steps[-1] = _CountedOperation(["SubDblSub"], steps[-1].reads, [reads[0], position])
        elif (before, label) == (["DblSub"], "Sub") and uses[reads[0]] == 1:
            steps[-1] = _CountedOperation(["DblSub", "Sub"], steps[-1].reads, [reads[0], position])
        else:
            steps.append(_CountedOperation([label], reads, [position]))
    return steps


def _label(formula: Formula, operation: Operation) -> str:
    if operation.kind != "mul":
        return _LABELS.get(operation.kind) or operation.kind.capitalize()
    left, right = operation.args
    factor = formula.operations[left].value or formula.operations[right].value
    if factor is None:
        return "S" if left == right else "M"
    numerator, denominator = abs(factor.real).as_integer_ratio()
    if factor.imaginary or max(numerator, denominator) >= _NAMED_BELOW or 1 not in (numerator, denominator):
        return "MulC"
    if factor.real == -1:
        return "Neg"
    return f"Mul{numerator}" if denominator == 1 else f"Div{denominator}"
