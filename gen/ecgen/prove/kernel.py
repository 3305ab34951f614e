"""Proves one routine: runs it on unknowns, checks its claims in order, and compares its outputs."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from ecgen.prove.claims import Claims, Congruence, residues_of
from ecgen.prove.listing import Claim, Instruction, NotProved, Routine, Target
from ecgen.prove.memory import Argument, Memory, Pointer, Untouchable, unknown_value
from ecgen.prove.processor import ARGUMENT_REGISTERS, CALLEE_SAVED, NEEDS_ADX, Processor
from ecgen.prove.residues import Residue, Residues
from ecgen.prove.specification import Specification
from ecgen.prove.words import Word, Words


@dataclass(frozen=True)
class Summary:
    """What is proved of a shared kernel, for its callers. Its first argument is its one output."""

    arguments: Sequence[Argument]
    prime: int
    inputs: Sequence[str]
    congruences: Sequence[Congruence]
    output: str
    bound: int
    needs_adx: bool


@dataclass(frozen=True)
class Setting:
    data: Mapping[str, list[int]]
    callee: Callable[[str], Summary]
    reserved: Collection[str]
    keep_frame_pointer: bool
    allows_adx: bool


@dataclass(frozen=True)
class _Call:
    callee: Summary
    names: tuple[str, ...]  # of the result, then of the arguments
    values: list[list[Word]]  # likewise
    line: int


@contextmanager
def _at(line: int, context: str = "") -> Iterator[None]:
    try:
        yield
    except NotProved as failure:
        raise NotProved(context + failure.reason, failure.line or line) from None


def prove_exported(routine: Routine, specification: Specification, setting: Setting) -> None:
    proof = _Proof(routine, specification.arguments, specification.prime, setting)
    with _at(proof.last_line):
        proof.check_callee_saved(CALLEE_SAVED)
        stored = proof.stored()
        if specification.words and stored != specification.words(proof.words, proof.given):
            raise NotProved("the outputs are not shown to be the selected words")
        proof.check_claims()
        if specification.values:
            proof.check_bounds()
            residues = Residues(specification.prime)
            inputs = [residues.variable(index) for index in range(len(proof.given))]
            known = proof.residues(residues, inputs)
            for name, wanted in zip(proof.outputs, specification.values(residues, inputs), strict=True):
                if known.get(name) != wanted:
                    raise NotProved(f"the output {name} is not shown to be congruent to its formula")


def prove_shared(routine: Routine, arguments: Sequence[Argument], prime: int, setting: Setting) -> Summary:
    proof = _Proof(routine, arguments, prime, setting)
    with _at(proof.last_line):
        proof.check_callee_saved(["rbp"] if setting.keep_frame_pointer else [])
        proof.check_claims()
        proof.check_bounds()
        congruences = [fact for fact in proof.facts if isinstance(fact, Congruence)]
        if len(congruences) < len(proof.facts):
            raise NotProved("a shared kernel may not call another")
        (output,) = proof.outputs
        bound = proof.claims.named(output).high
        return Summary(arguments, prime, proof.inputs, congruences, output, bound, proof.needs_adx)


class _Proof:
    def __init__(self, routine: Routine, arguments: Sequence[Argument], prime: int, setting: Setting) -> None:
        self.arguments, self.prime, self.setting = arguments, prime, setting
        self.words = Words()
        self.memory = Memory(self.words, arguments, setting.data)
        self.cpu = Processor(self.words, self.memory, arguments, setting.reserved)
        self.given: list[list[Word]] = []
        self.given_bounds: list[int] = []
        for argument, passed in zip(arguments, self.cpu.passed, strict=True):
            if argument.role != "output":
                self.given += [[passed]] if isinstance(passed, Word) else self.parts(argument)
                self.given_bounds += [argument.bound] * argument.parts
        self.tags: dict[str, Word] = {}
        self.claims = Claims(self.words, self.tags, prime)
        self.pending: list[Claim | _Call] = []
        self.facts: list[Congruence | _Call] = []
        self.inputs: list[str] = []
        self.outputs: list[str] = []
        self.needs_adx = False
        self.last_line = routine.body[-1].line
        self.run(routine)

    def run(self, routine: Routine) -> None:
        item = routine.body[0]
        try:
            for item in routine.body:
                if isinstance(item, Claim):
                    self.pending.append(item)
                else:
                    self.step(item)
        except NotProved as failure:
            raise NotProved(failure.reason, item.line) from None

    def step(self, instruction: Instruction) -> None:
        if instruction.mnemonic == "ret":
            if self.memory.top or instruction.operands:
                raise NotProved("rsp is not as it was at the call")
            return
        if instruction.mnemonic == "call":
            self.call(instruction)
            return
        if instruction.mnemonic in NEEDS_ADX:
            self.require_adx()
        for tag, word in zip(instruction.tags, self.cpu.execute(instruction), strict=False):
            self.tags[tag] = word
        if self.setting.keep_frame_pointer:
            self.check_frame_pointer()

    def require_adx(self) -> None:
        if not self.setting.allows_adx:
            raise NotProved("this path must run on processors without BMI2 and ADX")
        self.needs_adx = True

    def check_frame_pointer(self) -> None:
        """rbp is always the caller's, or points to where the caller's is saved, under the return address."""
        rbp, callers = self.cpu.registers["rbp"], Untouchable("rbp")
        if rbp != callers and (rbp != Pointer(None, -8) or self.memory.stack.get(-8) != callers):
            raise NotProved("rbp is no longer the frame pointer")

    def check_callee_saved(self, names: Collection[str]) -> None:
        for name in names:
            if self.cpu.registers.get(name) != Untouchable(name):
                raise NotProved(f"{name} is not as it was at the call")

    def call(self, instruction: Instruction) -> None:
        if len(instruction.operands) != 1 or not isinstance(instruction.operands[0], Target):
            raise NotProved("a call must name a shared kernel")
        callee = self.setting.callee(instruction.operands[0].name)
        names = instruction.tags[: len(callee.arguments)]
        if callee.needs_adx:
            self.require_adx()
        if callee.prime != self.prime or len(names) < len(callee.arguments):
            raise NotProved("the call's tags do not name a result and each argument, in this field")
        if self.memory.top % 16 != 8:
            raise NotProved("the stack is not aligned for a call")
        cells = [self.cells_at(*pair) for pair in zip(ARGUMENT_REGISTERS, callee.arguments, strict=False)]
        values = [[self.load_word(cell) for cell in argument] for argument in cells[1:]]
        for argument in cells[1:]:
            _check_overlap(cells[0], argument)
        result = unknown_value(self.words, len(cells[0]), callee.bound)
        for cell, word in zip(cells[0], result, strict=True):
            self.memory.store(cell, word)
        kept = (*self.setting.reserved, "rbp") if self.setting.keep_frame_pointer else self.setting.reserved
        self.cpu.registers = {name: self.cpu.registers[name] for name in kept}
        self.cpu.flags = {}
        self.pending.append(_Call(callee, names, [result, *values], instruction.line))

    def cells_at(self, register: str, argument: Argument) -> list[Pointer]:
        pointer = self.cpu.content(register)
        if not isinstance(pointer, Pointer):
            raise NotProved(f"{register} holds no address at the call")
        return [Pointer(pointer.argument, pointer.offset + 8 * i) for i in range(argument.words)]

    def load_word(self, cell: Pointer) -> Word:
        content = self.memory.load(cell)
        if not isinstance(content, Word):
            raise NotProved("an argument of the call is no value")
        return content

    def parts(self, argument: Argument) -> list[list[Word]]:
        cells = [cell for cell in self.memory.cells[argument] if cell is not None]
        if len(cells) < argument.words * argument.parts:
            raise NotProved(f"a word of {argument.name} is never written")
        return [cells[i : i + argument.words] for i in range(0, len(cells), argument.words)]

    def stored(self) -> list[list[Word]]:
        return [
            part for argument in self.arguments if argument.role != "input" for part in self.parts(argument)
        ]

    def check_claims(self) -> None:
        for item in self.pending:
            if isinstance(item, _Call):
                with _at(item.line):
                    self.check_call(item)
                continue
            with _at(item.line, f"the claim `{item.text[:100]}`: "):
                keyword, *names = item.text.split() or [""]
                if keyword == "inputs" and len(names) == len(self.given) and not self.inputs:
                    self.inputs = names
                    for given in zip(names, self.given, self.given_bounds, strict=True):
                        self.claims.introduce(*given)
                elif keyword == "outputs":
                    self.outputs = names
                elif congruence := self.claims.check(item.text):
                    self.facts.append(congruence)

    def check_call(self, call: _Call) -> None:
        _, *inputs = zip(call.names, call.values, call.callee.arguments, strict=True)
        for name, words, argument in inputs:
            self.check_holds(words, name, argument.bound)
        self.claims.introduce(call.names[0], call.values[0], call.callee.bound)
        self.facts.append(call)

    def check_holds(self, words: list[Word], name: str, bound: int) -> None:
        value, zero = self.claims.named(name), self.words.constant(0)
        size = max(len(words), len(value.words))
        if (words + [zero] * size)[:size] != (value.words + [zero] * size)[:size]:
            raise NotProved(f"the words in memory are not those of {name}")
        if value.high > bound:
            raise NotProved(f"{name} may exceed its bound")

    def check_bounds(self) -> None:
        bounds = [a.bound for a in self.arguments if a.role != "input" for _ in range(a.parts)]
        if len(self.outputs) != len(bounds) or len(self.inputs) != len(self.given):
            raise NotProved("the claims do not name each input and output")
        for words, name, bound in zip(self.stored(), self.outputs, bounds, strict=True):
            self.check_holds(words, name, bound)

    def residues(self, residues: Residues, inputs: list[Residue]) -> dict[str, Residue]:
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


def _check_overlap(output: list[Pointer], argument: list[Pointer]) -> None:
    """A callee is proved for an output that starts where an input does, or lies apart from it."""
    a, b = output[0], argument[0]
    may_be_one_object = (a.argument is None) == (b.argument is None)
    overlap = a.offset <= argument[-1].offset and b.offset <= output[-1].offset
    if may_be_one_object and overlap and a.offset != b.offset:
        raise NotProved("the output of the call may overlap part of an input")
