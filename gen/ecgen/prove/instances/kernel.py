"""Proves a kernel with one instance in each lane. Its *hints* are comments that say which vectors form a number."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from ecgen.prove.core.kernel import Setting
from ecgen.prove.core.listing import AssemblyFunction, ClaimLine, NotProved, at_line
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.residues import Residue, Residues, inverse_of
from ecgen.prove.core.words import WORD
from ecgen.prove.instances.integers import LANE_BITS, Integer, Integers, Terms, span
from ecgen.prove.instances.numbers import InstanceNumber, InstanceNumbers
from ecgen.prove.instances.ports import DIGIT_BITS, Batch, BatchPort
from ecgen.prove.instances.vectors import InstanceLane, LaneTerm, Vector, Vectors
from ecgen.prove.lanes.kernel import VectorPath
from ecgen.prove.lanes.run import VectorMachine

_HINT = re.compile(r"(columns|digits|words) \w+ = (.+)")
_MEMBERS = re.compile(r"(\w+)\.(\d{1,4})(?:\.\.(\d{1,4}))?")
_CONSTANT = re.compile(r"0x[0-9a-f]{1,16}|\d")
_Tagged = TypeVar("_Tagged", bound=Vector)


@dataclass(frozen=True)
class InstancePath(VectorPath):
    """A path that also has a multiplier for 52-bit digits. `instances` makes the model of its vector unit."""

    instances: Callable[
        [Vectors, Sequence[SpecifiedArgument | int], Setting], VectorMachine[Vector, InstanceLane]
    ]


def prove_batch_kernel(function: AssemblyFunction, specification: Batch, setting: Setting) -> None:
    if not isinstance(setting.path, InstancePath) or not specification.each:
        raise NotProved("its specification is not that of a kernel on this path")
    proof = _BatchProof(specification)
    unit = setting.path.instances(proof.vectors, specification.arguments, setting)
    with at_line(function.body[-1].line):
        tags = proof.tags | {tag: x for tag, x in unit.run(function).items() if isinstance(x, LaneTerm)}
        unit.check_tidy("none")
        follow_hints(function, tags, proof.vectors, proof.numbers, lambda members: [members])
        proof.check_outputs(specification.each(proof.residues, proof.inputs))


def weighted(integers: Sequence[Integer], width: int) -> Terms:
    return [(1 << width * index, integer) for index, integer in enumerate(integers)]


def follow_hints(
    function: AssemblyFunction,
    tags: Mapping[str, _Tagged],
    vectors: Vectors,
    numbers: InstanceNumbers,
    numbers_in: Callable[[list[_Tagged | LaneTerm]], Iterable[Sequence[LaneTerm]]],
) -> None:
    """Evaluates and remembers the numbers that the hints name. `numbers_in` finds those in a hint's vectors."""
    for item in function.body:
        if isinstance(item, ClaimLine):
            with at_line(item.line):
                kind, members = _read_hint(item.text, tags, vectors)
                for terms in numbers_in(members):
                    parts = parts_of_hint(vectors.integers, kind, [*map(vectors.integer, terms)])
                    numbers.remember(parts, numbers.evaluate(parts))


def _read_hint(
    text: str, tags: Mapping[str, _Tagged], vectors: Vectors
) -> tuple[str, list[_Tagged | LaneTerm]]:
    """Reads a hint such as `digits t = t.0..4`, and returns its kind and the vectors that it names."""
    if not (hint := _HINT.fullmatch(text)):
        raise NotProved(f"the hint `{text[:100]}` is not understood")
    members: list[_Tagged | LaneTerm] = []
    for word in hint[2].split():
        if _CONSTANT.fullmatch(word):
            members.append(vectors.constant(int(word, 0)))
            continue
        run = _MEMBERS.fullmatch(word)
        names = [f"{run[1]}.{k}" for k in range(int(run[2]), int(run[3] or run[2]) + 1)] if run else []
        if not names or not tags.keys() >= set(names):
            raise NotProved(f"no instruction is tagged {word[:100]}")
        members += (tags[name] for name in names)
    return hint[1], members


def parts_of_hint(integers: Integers, kind: str, members: Sequence[Integer]) -> Terms:
    """Weights a hint's members in base 2^64 for `words`, or else 2^52. In `digits`, all but the last keep 52 bits."""
    *lower, top = members
    if kind == "digits":
        lower = [integers.remainder(integer, DIGIT_BITS) for integer in lower]
    return weighted([*lower, top], LANE_BITS if kind == "words" else DIGIT_BITS)


class _BatchProof:
    def __init__(self, specification: Batch) -> None:
        assert specification.field
        self.field, self.integers = specification.field, Integers()
        self.residues = Residues(specification.prime)
        self.numbers = InstanceNumbers(self.integers, self.residues)
        self.vectors = Vectors(self.integers, specification.ports, specification.arguments)
        self.tags: dict[str, LaneTerm] = {}
        self.inputs: list[Residue] = []
        for position, (argument, port) in enumerate(self.vectors.ports.items()):
            for words in _parts(port) if argument.role != "output" else ():
                terms = self._give(argument, port, words)
                self.tags |= {f"arg{position}.{word}": term for word, term in zip(words, terms, strict=True)}

    def _factor(self, port: BatchPort) -> int:
        """The factor by which a number in this port differs, modulo p, from the stored element that it stands for."""
        return (
            port.resting.unit * inverse_of(self.field.montgomery_r, self.field.prime) if port.resting else 1
        )

    def _variable(self) -> Residue:
        self.inputs.append(self.residues.variable(len(self.inputs)))
        return self.inputs[-1]

    def _bits(self, count: int) -> Integer:
        """A word that one instance takes by value. Each of its bits is an input."""
        bits = [self.integers.unknown(0, 1) for _ in range(count)]
        self.numbers.flags |= {bit: self.residues.nonzero([self._variable()]) for bit in bits}
        return self.integers.of_bits(bits)

    def _give(self, argument: SpecifiedArgument, port: BatchPort, words: range) -> list[LaneTerm]:
        if port.is_flag:
            return [self.vectors.give(argument, words[0], self._bits(port.single.bound.bit_length()))]
        bound, resting = port.single.bound, port.resting
        ranges = [
            resting.column if resting else (0, min(WORD - 1, bound >> LANE_BITS * k))
            for k in range(len(words))
        ]
        integers = [self.integers.unknown(*ends) for ends in ranges]
        terms = [self.vectors.give(argument, word, x) for word, x in zip(words, integers, strict=True)]
        parts = weighted(integers, DIGIT_BITS if resting else LANE_BITS)
        (low, high), (least, most) = span(parts), resting.value if resting else (0, bound)
        residue = self.residues.linear([(self._factor(port), self._variable())])
        self.numbers.remember(parts, InstanceNumber(max(low, least), min(high, most), residue))
        return terms

    def check_outputs(self, wanted: Sequence[Residue]) -> None:
        written = (item for item in self.vectors.ports.items() if item[0].role != "input")
        places = [(argument, port, words) for argument, port in written for words in _parts(port)]
        for (argument, port, words), residue in zip(places, wanted, strict=True):
            integers = [self.vectors.stored(argument, word) for word in words]
            if port.resting:
                (low, high), (least, most) = port.resting.column, port.resting.value
                parts = weighted(integers, DIGIT_BITS)
                if not all(low <= x.low and x.high <= high for x in integers):
                    raise NotProved(f"a column of {argument.name} may leave its range")
            else:
                least, most = 0, port.single.bound
                parts = weighted([self.integers.remainder(x, LANE_BITS) for x in integers], LANE_BITS)
            self.numbers.check(
                argument.name, parts, least, most, self.residues.linear([(self._factor(port), residue)])
            )


def _parts(port: BatchPort) -> Iterator[range]:
    """The words of each of an instance's values, counted through all groups."""
    size = port.resting.digits if port.resting else port.argument.words
    return (range(size * part, size * (part + 1)) for part in range(port.groups * port.single.parts))
