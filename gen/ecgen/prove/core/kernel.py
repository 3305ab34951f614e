"""Runs one *kernel*, a function with no branches, on unknown words, and checks its comments' claims (claims.py)."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from ecgen.prove.core.claims import Claims, Congruence, residues_of
from ecgen.prove.core.listing import (
    AssemblyFunction,
    ClaimLine,
    NotProved,
    ParsedInstruction,
    ParsedLabel,
    at_line,
)
from ecgen.prove.core.machine import Path
from ecgen.prove.core.manifest import StatedAbi
from ecgen.prove.core.memory import ArgumentMemory, Content, Pointer, SpecifiedArgument, unknown_value
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.words import WORD, Word, Words, linear, whole


@dataclass(frozen=True)
class Summary:
    """What is proved of a shared kernel, which is one that other kernels call. Its first argument is its one output."""

    arguments: Sequence[SpecifiedArgument]
    prime: int
    inputs: Sequence[str]  # the names that its claims give them; `output` likewise
    congruences: Sequence[Congruence]
    output: str
    features: Collection[str]


@dataclass(frozen=True)
class Setting:
    """What a function's proof needs to know of the file and the library around it."""

    data: Mapping[str, list[int]]  # the words of each read-only table
    callee: Callable[[str], Summary]  # proves the shared kernel of this symbol
    abi: StatedAbi
    path: Path
    is_exported: bool

    def require(self, features: Collection[str]) -> None:
        for feature in features:
            if feature not in self.path.features:
                raise NotProved(f"this path must run on processors without {feature}")


@dataclass(frozen=True)
class _SharedCall:
    callee: Summary
    names: tuple[str, ...]  # of the result, then of the arguments
    values: list[list[Word]]  # the words of each, in the same order
    line: int


def prove_shared(
    function: AssemblyFunction, arguments: Sequence[SpecifiedArgument], prime: int, setting: Setting
) -> Summary:
    proof = KernelProof(function, arguments, prime, setting)
    with at_line(proof.last_line):
        proof.check_claims()
        proof.check_bounds()
        congruences = [fact for fact in proof.facts if isinstance(fact, Congruence)]
        if len(congruences) < len(proof.facts):
            raise NotProved("a shared kernel may not call another")
        (output,) = proof.outputs
        return Summary(arguments, prime, proof.inputs, congruences, output, proof.features)


class KernelProof:
    """One kernel's run on unknown words, which the constructor makes, and the checks of its claims afterwards.

    `given` has the words of each input value, such as an element of F_p, and `stored` gives those of the outputs.
    """

    def __init__(
        self, function: AssemblyFunction, arguments: Sequence[SpecifiedArgument], prime: int, setting: Setting
    ) -> None:
        self.arguments, self.prime, self.setting = arguments, prime, setting
        self.words = Words()
        self.memory = ArgumentMemory(self.words, arguments, setting.data, setting.abi.has_guard_page)
        self.cpu = setting.path.processor(self.words, self.memory, arguments, setting.abi)
        self.given: list[list[Word]] = []
        self.given_bounds: list[int] = []
        for argument, passed in zip(arguments, self.cpu.passed, strict=True):
            if argument.role != "output":
                self.given += [[passed]] if isinstance(passed, Word) else self.parts(argument)
                self.given_bounds += [argument.bound] * argument.parts
        self.tags: dict[str, Word] = {}  # the results of instructions, by the names that comments give them
        self.claims = Claims(self.words, self.tags, prime)
        self.pending: list[ClaimLine | _SharedCall] = []  # met in the run, and not yet checked
        self.facts: list[Congruence | _SharedCall] = []  # checked, and in the order of the code
        self.inputs: list[str] = []
        self.outputs: list[str] = []
        self.features: set[str] = set()
        self.last_line = function.body[-1].line
        self.run(function)

    def run(self, function: AssemblyFunction) -> None:
        item = function.body[0]
        try:
            for item in function.body:
                if isinstance(item, ClaimLine):
                    self.pending.append(item)
                elif isinstance(item, ParsedLabel):
                    continue
                elif item is function.body[-1]:
                    self.cpu.leave(item, self.setting.is_exported)
                else:
                    self.step(item)
        except NotProved as failure:
            raise NotProved(failure.reason, item.line) from None

    def step(self, instruction: ParsedInstruction) -> None:
        if symbol := self.cpu.callee(instruction):
            self.call(self.setting.callee(symbol), instruction)
            return
        if feature := self.cpu.feature(instruction):
            self.require([feature])
        for tag, word in zip(instruction.tags, self.cpu.execute(instruction), strict=False):
            self.tags[tag] = word

    def require(self, features: Collection[str]) -> None:
        self.setting.require(features)
        self.features.update(features)

    def call(self, callee: Summary, instruction: ParsedInstruction) -> None:
        names = instruction.tags[: len(callee.arguments)]
        self.require(callee.features)
        if callee.prime != self.prime or len(names) < len(callee.arguments):
            raise NotProved("the call's tags do not name a result and each argument, in this field")
        passed = self.cpu.call(len(callee.arguments))
        cells = [_cells_at(*pair) for pair in zip(passed, callee.arguments, strict=True)]
        values = [[self.load_word(cell) for cell in argument] for argument in cells[1:]]
        for argument in cells[1:]:
            _check_overlap(cells[0], argument)
        # The caller's claims were written for this bound, and a tighter one would change the shape of its words.
        result = unknown_value(self.words, len(cells[0]), callee.arguments[0].bound)
        for cell, word in zip(cells[0], result, strict=True):
            self.memory.store(cell, word)
        self.pending.append(_SharedCall(callee, names, [result, *values], instruction.line))

    def load_word(self, cell: Pointer) -> Word:
        content = self.memory.load(cell)
        if not isinstance(content, Word):
            raise NotProved("an argument of the call is no value")
        return content

    def parts(self, argument: SpecifiedArgument) -> list[list[Word]]:
        cells = [cell for cell in self.memory.cells[argument] if cell is not None]
        if len(cells) < argument.words * argument.parts:
            raise NotProved(f"a word of {argument.name} is never written")
        return [cells[i : i + argument.words] for i in range(0, len(cells), argument.words)]

    def stored(self) -> list[list[Word]]:
        return [
            part for argument in self.arguments if argument.role != "input" for part in self.parts(argument)
        ]

    def check_claims(self) -> None:
        pending, self.pending = self.pending, []
        for item in pending:
            if isinstance(item, _SharedCall):
                with at_line(item.line):
                    self.check_call(item)
                continue
            with at_line(item.line, f"the claim `{item.text[:100]}`: "):
                keyword, *names = item.text.split() or [""]
                if keyword == "inputs" and len(names) == len(self.given) and not self.inputs:
                    self.inputs = names
                    for given in zip(names, self.given, self.given_bounds, strict=True):
                        self.claims.introduce(*given)
                elif keyword == "outputs":
                    self.outputs = names
                elif congruence := self.claims.check(item.text):
                    self.facts.append(congruence)

    def check_call(self, call: _SharedCall) -> None:
        _, *inputs = zip(call.names, call.values, call.callee.arguments, strict=True)
        for name, words, argument in inputs:
            self.check_holds(words, name, argument.bound)
        self.claims.introduce(call.names[0], call.values[0], call.callee.arguments[0].bound)
        self.facts.append(call)

    def check_holds(self, words: list[Word], name: str, bound: int) -> None:
        """Checks that these words are the value that the claims call `name`, and that it is at most the bound."""
        value, zero = self.claims.named(name), self.words.constant(0)
        size = max(len(words), len(value.words))
        if (words + [zero] * size)[:size] != (value.words + [zero] * size)[:size]:
            raise NotProved(f"the words in memory are not those of {name}")
        if value.high > bound:
            raise NotProved(f"{name} may exceed its bound")

    def is_borrow(self, bit: Word, a: Sequence[Word], b: int) -> bool:
        """Whether the bit says a < b. For an a of k bits, it does if a - b + 2^k bit is the claims' k-bit `rest`."""
        rest, span = self.claims.named("rest").words, WORD ** len(a)
        gap = linear((1, whole(a)), (-1, whole(rest)), (span, whole([bit])), plus=-b)
        return bit.high <= 1 and len(rest) <= len(a) and self.words.vanishes(gap, 4 * span)

    def check_bounds(self) -> None:
        bounds = [a.bound for a in self.arguments if a.role != "input" for _ in range(a.parts)]
        if len(self.outputs) != len(bounds) or len(self.inputs) != len(self.given):
            raise NotProved("the claims do not name each input and output")
        for words, name, bound in zip(self.stored(), self.outputs, bounds, strict=True):
            self.check_holds(words, name, bound)

    def residues(self, residues: Residues, inputs: list[Residue]) -> dict[str, Residue]:
        """The residue of each named value that the proved congruences lead to from those of the inputs."""
        known = dict(zip(self.inputs, inputs, strict=True))
        for fact in self.facts:
            if isinstance(fact, Congruence):
                residues_of([fact], known, residues)
                continue
            callee = fact.callee
            passed = {
                own: known[name]
                for own, name in zip(callee.inputs, fact.names[1:], strict=True)
                if name in known
            }
            inner = residues_of(callee.congruences, passed, residues)
            if callee.output in inner:
                known[fact.names[0]] = inner[callee.output]
        return known


def _cells_at(pointer: Content, argument: SpecifiedArgument) -> list[Pointer]:
    if not isinstance(pointer, Pointer) or not argument.words:
        raise NotProved(f"the call is given no address for {argument.name}")
    return [Pointer(pointer.argument, pointer.offset + 8 * i) for i in range(argument.words)]


def _check_overlap(output: list[Pointer], argument: list[Pointer]) -> None:
    """A callee is proved for an output that starts where an input does, or lies apart from it."""
    a, b = output[0], argument[0]
    may_be_one_object = (a.argument is None) == (b.argument is None)
    overlap = a.offset <= argument[-1].offset and b.offset <= output[-1].offset
    if may_be_one_object and overlap and a.offset != b.offset:
        raise NotProved("the output of the call may overlap part of an input")
