"""Specifies a script with lists, bits or functions such as `inv`. It is compiled to a routine that calls *stages*.

A stage is a kernel for one straight piece of the script. What the manifest says of it is a hint: the stage is proved
against that, and the routine from that. The routine must compute the script as written, with its loops unrolled.
"""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

from ecgen.prove.core.algebra import Algebra, Parts
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import Json, StatedField, StatedFormula, StatedLibrary, ports_of_values
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.specification import Repeat, Specification, run_formula
from ecgen.prove.core.words import WORD

_MOST_OPERATIONS = 2_000_000
_LONGEST_TERM = 16


def of_script(manifest: StatedLibrary, _path: str, operation: str) -> Specification | None:
    entry = manifest.json["formulas"].get(operation) or manifest.json.get("routines", {}).get(operation, {})
    if "arguments" not in entry or entry.get("kind", "script") != "script":
        return None
    field, ports = manifest.fields[entry["field"]], entry["arguments"]  # a port describes one argument
    arguments = [_argument(field, port) for port in ports]
    counts = [argument for argument, port in zip(arguments, ports, strict=True) if port["kind"] == "count"]
    integers = {i for i, port in enumerate(ports_of_values(ports, "input")) if port["kind"] == "bits"}
    statement = _Statement.read(entry, entry["field"], integers)

    def values(residues: Residues, stored: list[Residue], repeat: Repeat | None = None) -> list[Residue]:
        f, rest = Algebra(residues, field), iter(stored)
        inputs = [
            member
            for port, argument in zip(ports, arguments, strict=True)
            if port["role"] == "input"
            for member in ([_name_of_count(f, argument)] if argument in counts else _members(f, port, rest))
        ]
        return f.stored(statement.run(f, inputs, counts, repeat))

    # A stage is a kernel, whose code regroups its sums. A routine only cuts its script into stages.
    longest_term = _LONGEST_TERM if entry.get("kind") == "script" else None
    if counts:
        return Specification(arguments, field.prime, repeats=values, counts=counts, longest_term=longest_term)
    return Specification(arguments, field.prime, values, longest_term=longest_term)


@dataclass(frozen=True)
class _Statement:
    """A script's operations, or those of one round of a loop whose count comes at run time."""

    formula: StatedFormula
    bodies: Sequence["_Statement"]  # the last number of a `repeat` picks one

    @staticmethod
    def read(entry: Json, field: str, integers: Container[int]) -> "_Statement":
        """`integers` are the positions of the inputs that are integers, not elements."""
        formula = StatedFormula.read({**entry, "field": field, "operations": _unrolled(entry["operations"])})
        for kind, *args in map(str.split, formula.operations):
            # A caller knows only an element's residue, which does not settle its bits.
            if kind == "bit" and int(args[0]) not in integers:
                raise NotProved("the manifest takes a bit of what is no integer argument")
            # x^-1 x is not 1 where x is 0.
            if kind in ("bit", "pow", "repeat", "carried") and int(args[-1]) < 0:
                raise NotProved(f"the manifest has a negative number in `{kind}`")
        return _Statement(formula, [_Statement.read(body, field, ()) for body in entry.get("bodies", ())])

    def run(
        self, f: Algebra, inputs: list[Parts], counts: Sequence[SpecifiedArgument], repeat: Repeat | None
    ) -> list[Parts]:
        def function(f: Algebra, kind: str, args: list[Parts], number: int) -> Parts:
            if kind == "carried":  # a `repeat` gives its whole state as one list of parts
                return f.elements(args[0][number * f.field.degree :][: f.field.degree])[0]
            if kind != "repeat":
                return _function(f, kind, args[0], number)
            body, size = self.bodies[number], len(self.bodies[number].formula.results)
            count = next((count for count in counts if args[0] == _name_of_count(f, count)), None)
            if count is None or repeat is None or not size < len(args) == 1 + len(body.formula.inputs):
                raise NotProved("the manifest has a `repeat` without a count, or with the wrong arguments")

            def step(state: list[Residue]) -> list[Residue]:
                return f.stored(body.run(f, [*f.elements(state), *args[1 + size :]], counts, repeat))

            return repeat(count, f.stored(args[1 : 1 + size]), step)

        return run_formula(f, self.formula, inputs, function)


def _name_of_count(f: Algebra, count: SpecifiedArgument) -> Parts:
    """A residue that only tells the counts apart. No value of the routine can equal it."""
    return [f.residues.variable(("count", count))]


def _unrolled(items: Sequence[str | Json]) -> list[str]:  # in round i of a loop, `x:step` is x + i step
    operations: list[str] = []
    for item in items:
        if isinstance(item, str):
            operations.append(item)
            continue
        if len(operations) + item["times"] * len(item["operations"]) > _MOST_OPERATIONS:
            raise NotProved("the manifest's script is too long")
        lines = [[word.partition(":") for word in text.split()] for text in item["operations"]]
        for done in range(item["times"] if lines else 0):
            for line in lines:
                operations.append(
                    " ".join(str(_number(x) + done * _number(step)) if step else x for x, _, step in line)
                )
    return operations


def _number(text: str) -> int | Fraction:
    return Fraction(text) if "/" in text else int(text)


def _argument(field: StatedField, port: Json) -> SpecifiedArgument:
    name, role, kind, length = (port[key] for key in ("name", "role", "kind", "length"))
    if kind not in {"input": ("element", "base", "bits", "flag", "count"), "output": ("element",)}.get(
        role, ()
    ):
        raise NotProved(f"the manifest has an unknown kind of argument for {name}")
    if kind in ("flag", "count"):
        return SpecifiedArgument(name, role, 0, 1 if kind == "flag" else WORD - 1)
    if kind == "bits":
        size = -(-length // 8)
        return SpecifiedArgument(name, role, 0, 256**size - 1, length=size, is_integer=True)
    bound = int(port["bound"], 0) if "bound" in port else field.bound
    return SpecifiedArgument(name, role, field.limbs, bound, length * (1 if kind == "base" else field.degree))


def _real(f: Algebra, part: Residue) -> Parts:
    return [part, {}][: f.field.degree]


def _members(f: Algebra, port: Json, stored: Iterator[Residue]) -> Iterator[Parts]:
    if port["kind"] == "bits":
        yield [next(stored)]
    elif port["kind"] == "flag":
        yield _real(f, f.residues.nonzero([next(stored)]))
    else:
        for _ in range(port["length"]):
            is_real = port["kind"] == "base"
            yield from f.elements(_real(f, next(stored)) if is_real else [*islice(stored, f.field.degree)])


def _function(f: Algebra, kind: str, a: Parts, number: int) -> Parts:
    residues = f.residues
    match kind:
        case "inv":
            return f.inverse(a)
        case "pow":
            return f.power(a, number)
        case "sqrt":
            return f.square_root(a)[0]
        case "bit":
            flag = residues.given_bits(a[0], number, 1)
        case "is_odd":
            flag = f.is_odd(a)
        case "is_square":
            flag = f.is_square(a)
        case _:
            raise NotProved(f"the manifest has an unknown operation `{kind}`")
    return _real(f, residues.nonzero([flag]))
