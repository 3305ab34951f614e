"""What each exported kernel must compute, stated apart from the code that generates it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Protocol

from ecgen.prove.core.algebra import Algebra, Parts
from ecgen.prove.core.kernel import KernelProof
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedField, StatedFormula, StatedLibrary, StatedState
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.trace import Promise, Trace
from ecgen.prove.core.walks import Walk
from ecgen.prove.core.words import WORD, Word, Words

Values = Callable[[Residues, list[Residue]], list[Residue]]  # gives the outputs modulo p from the inputs
Step = Callable[[list[Residue]], list[Residue]]
_ANY_WORD = WORD - 1


class Repeat(Protocol):
    """Applies a step to a state as often as a count says. A state is the residues of stored values.

    On a *walk* over arrays (walks.py), the step takes the state and the items read, and gives the state and the item
    that is written.
    """

    def __call__(
        self, count: SpecifiedArgument, state: list[Residue], step: Step, walk: Walk | None = None
    ) -> list[Residue]: ...


@dataclass(frozen=True)
class Specification(Promise):
    """A `Promise` to callers (trace.py), and how a function is proved to keep it.

    By default the function's outputs are compared with `values`. Where another kind of proof is needed, `words`,
    `check` or `follows` takes the place of that comparison, and must imply any `values`.
    """

    words: Callable[[Words, list[list[Word]]], list[list[Word]]] | None = None  # a kernel's outputs, exactly
    check: Callable[[KernelProof], object] | None = None  # judges a kernel after its run
    follows: Callable[[Trace], None] | None = None  # judges a routine after its run
    # Takes the place of `values` for a routine with `counts`, which are not among the inputs that it is given.
    repeats: Callable[[Residues, list[Residue], Repeat], list[Residue]] | None = None
    counts: Sequence[SpecifiedArgument] = ()  # the public arguments that say how often its loops run
    walks: Sequence[Walk] = ()  # its loops over arrays; it then has one count, which is their length
    # If above 1, that count is of bytes, and an item has this many. The last 1 to `piece` bytes, if there are any, are
    # no item but the last input. The loops run once for each item.
    piece: int = 1
    # For a routine that branches on its public arguments: makes and judges its runs. It is given a `run.Starter`.
    branches: Callable[[Any], None] | None = None
    longest_term: int | None = None  # for `Residues`, if a routine's calls are its formula cut into pieces
    label: str = ""  # its key in prove/classes.py, where that is not `kind` or `routine`

    @property
    def has_counts(self) -> bool:
        return bool(self.repeats or self.branches)

    @property
    def kind(self) -> str:
        if self.words:
            return "selection"
        return "arithmetic" if self.values or self.check or self.follows else "safety"


@dataclass(frozen=True, kw_only=True)
class Inverter(Specification):
    """Specifies a routine that sets r[k] to 1/a[k], or to 0 for 0. Its first arguments are r, a and their count.

    If it has a `row`, the count is of rows of that many elements, and two last arguments are one further row of r and
    of a. Any argument between those is room for as many items as the count says.
    """

    field: StatedField
    row: int = 0


# For each output, the coefficient of each input.
LINEAR: dict[str, list[list[int | Fraction]]] = {
    "add": [[1, 1]],
    "sub": [[1, -1]],
    "neg": [[-1]],
    "mul2": [[2]],
    "mul3": [[3]],
    "div2": [[Fraction(1, 2)]],
    "dblsub": [[1, -2]],
    "subdblsub": [[1, -1, 0], [1, -1, -2]],
    "subsub": [[1, -1, -1]],
    "addsub": [[1, 1, -1]],
    "sumdiff": [[1, 1], [1, -1]],
    "sub2": [[1, -1, 0, 0], [0, 0, 1, -1]],
    "mul3div2": [[Fraction(3, 2)]],
    "mul2mul3": [[2], [3]],
}


def on_elements(
    field: StatedField,
    outputs: Sequence[str],
    inputs: Sequence[str],
    function: Callable[[Algebra, list[Parts]], list[Parts]],
) -> Specification:
    """Specifies a function by what it does to field elements, whether or not they are stored in Montgomery form."""

    def values(residues: Residues, stored: list[Residue]) -> list[Residue]:
        algebra = Algebra(residues, field)
        return algebra.stored(function(algebra, algebra.elements(stored)))

    arguments = [field.argument(name, "output") for name in outputs] + [
        field.argument(name, "input") for name in inputs
    ]
    return Specification(arguments, field.prime, values)


def inversion(field: StatedField) -> Specification:
    return on_elements(field, "r", "a", lambda f, x: [f.inverse(x[0])])


def _conversion(field: StatedField, factor: int, output_bound: int, input_bound: int) -> Specification:
    arguments = [
        SpecifiedArgument("r", "output", field.limbs, output_bound),
        SpecifiedArgument("a", "input", field.limbs, input_bound),
    ]
    return Specification(arguments, field.prime, lambda residues, x: [residues.linear([(factor, x[0])])])


def conditional_move(size: int, swap: bool, parts: int = 1) -> Specification:
    selects = [(index, (index + parts) % (2 * parts)) for index in range(parts * (1 + swap))]

    def words(make: Words, x: list[list[Word]]) -> list[list[Word]]:
        acts = make.nonzero(x[-1])
        return [[make.choose(acts, *pair) for pair in zip(x[a], x[b], strict=True)] for a, b in selects]

    bound = WORD**size - 1
    first = SpecifiedArgument("r", "both", size, bound, parts)
    second = SpecifiedArgument("a", "both" if swap else "input", size, bound, parts)
    return Specification(
        [first, second, SpecifiedArgument("flag", "input", 0, _ANY_WORD)], words=words, selects=selects
    )


def _scan(entries: int, size: int) -> Specification:
    def words(make: Words, x: list[list[Word]]) -> list[list[Word]]:
        chosen, (index,) = x[0], x[-1]
        for number in range(1, entries):
            passed = make.differs(index, number)
            chosen = [make.choose(passed, *pair) for pair in zip(x[number], chosen, strict=True)]
        return [chosen]

    bound = WORD**size - 1
    result = SpecifiedArgument("r", "output", size, bound)
    table = SpecifiedArgument("table", "input", size, bound, entries, is_table=True)
    return Specification([result, table, SpecifiedArgument("index", "input", 0, _ANY_WORD)], words=words)


def of_field_operation(field: StatedField, operation: str) -> Specification | None:
    p = field.prime
    if rows := LINEAR.get(operation):
        return on_elements(
            field,
            "rs"[: len(rows)],
            "abcd"[: len(rows[0])],
            lambda f, x: [f.sum(*zip(row, x, strict=True)) for row in rows],
        )
    match operation:
        case "mul":
            return on_elements(field, "r", "ab", lambda f, x: [f.product(x[0], x[1], is_square=False)])
        case "sqr":
            return on_elements(field, "r", "a", lambda f, x: [f.product(x[0], x[0], is_square=True)])
        case "conj":
            return on_elements(field, "r", "a", lambda f, x: [f.conj(x[0])])
        case "mul_small":
            arguments = [
                field.argument("r", "output"),
                field.argument("a", "input"),
                SpecifiedArgument("k", "input", 0, (1 << 32) - 1),
            ]
            return Specification(
                arguments, p, lambda residues, x: [residues.product(part, x[-1]) for part in x[:-1]]
            )
        case "import":
            return _conversion(field, field.montgomery_r, field.bound, WORD**field.limbs - 1)
        case "export":
            return _conversion(field, pow(field.montgomery_r, -1, p), p - 1, field.bound)
        case "canonical":
            return _conversion(field, 1, p - 1, field.bound)
        case "cmov" | "cswap":
            return conditional_move(field.limbs, operation == "cswap", field.degree)
    return None


def of_word_operation(operation: str) -> Specification | None:
    if match := re.fullmatch(r"scan_(\d{1,4})x(\d{1,4})", operation):
        return _scan(int(match[1]), int(match[2]))
    if match := re.fullmatch(r"(cmov|cswap)_(\d{1,4})", operation):
        return conditional_move(int(match[2]), match[1] == "cswap")
    return None


def run_formula(
    f: Algebra,
    formula: StatedFormula,
    inputs: list[Parts],
    function: Callable[[Algebra, str, list[Parts], int], Parts] | None = None,
) -> list[Parts]:
    """Evaluates a script. `function` does the operations that no kernel has; each takes values and perhaps a number."""
    values = list(inputs)
    for kind, *args in map(str.split, formula.operations):
        number = int(args.pop()) if kind in ("bit", "pow", "repeat", "carried") else 0
        x = [] if kind == "const" else [values[int(position)] for position in args]
        match kind:
            case "const":
                values.append(f.constant(args))
            case "add" | "sub" | "neg":
                values.append(f.sum(*zip(LINEAR[kind][0], x, strict=True)))
            case "mul":
                values.append(f.product(x[0], x[1], is_square=args[0] == args[1]))
            case "conj":
                values.append(f.conj(*x))
            case "select":
                values.append(f.select(*x))
            case _ if function:
                values.append(function(f, kind, x, number))
            case _:
                raise NotProved(f"the manifest has an unknown operation `{kind}`")
    return [values[position] for position in formula.results]


def of_formula(field: StatedField, formula: StatedFormula) -> Specification:
    if formula.state:
        return _in_place(field, formula, formula.state)
    return on_elements(field, formula.outputs, formula.inputs, lambda f, x: run_formula(f, formula, x))


def _in_place(field: StatedField, formula: StatedFormula, state: StatedState) -> Specification:
    if state.bound < field.bound or field.degree != 1:
        raise NotProved("a state must be able to hold any element of a prime field")

    def step(f: Algebra, x: list[Parts]) -> list[Parts]:
        *elements, bit = x
        picked = [f.select(bit, elements[first], elements[second]) for first, second in state.picks]
        results = run_formula(f, formula, elements + picked)
        return elements[: state.elements - len(results)] + results

    held = SpecifiedArgument("state", "both", field.limbs, state.bound, state.elements)
    return replace(
        on_elements(field, (), (), step), arguments=[held, SpecifiedArgument("bit", "input", 0, 1)]
    )


def of_operation(manifest: StatedLibrary, operation: str) -> Specification | None:
    """The specification of a script, of a field's own operation, or of a kernel that only moves words."""
    if formula := manifest.formulas.get(operation):
        return of_formula(manifest.fields[formula.field], formula)
    field, _, rest = operation.partition("_")
    if field in manifest.fields:
        return of_field_operation(manifest.fields[field], rest)
    return of_word_operation(operation)
