"""Prints a kernel that was compiled in the portable style, with a statement or two for each word operation."""

import re
from collections.abc import Sequence

from ecgen.limb.core import opcodes
from ecgen.limb.core.ir import Buffer, Kernel, Op, Parameter, Value, Word, WordPlace
from ecgen.limb.naming import tag_words
from ecgen.machine.code import Memory
from ecgen.machine.frame import Frame
from ecgen.targets.c.style import MULTIPLY_ADD
from ecgen.targets.source.bits import single_bits
from ecgen.targets.source.function import Prototype, SourceFunction, source_function
from ecgen.targets.source.language import Callees, Language, SourceCallee, Storage

# An inlined kernel's frame joins its caller's. Stack wipes allow for that only where the kernel is this short.
_MOST_INLINED_OPERATIONS = 64
_ZERO_TERM = re.compile(r" [+-] 0\b")
_PRIMARY = re.compile(r"\w+(\[\d+\]|\([^()]*\))?")  # an expression that needs no parentheses


def kernel_prototype(language: Language, kernel: Kernel) -> Prototype:
    return Prototype(language, tuple(map(_storage, kernel.parameters)))


def print_kernel(
    language: Language, kernel: Kernel, name: str, callees: Callees = SourceCallee
) -> SourceFunction:
    printer = _Printer(language, kernel, callees)
    body = printer.body()
    unused = [p for p in kernel.parameters if p not in printer.last_mention and p.value not in printer.used]
    return source_function(
        name,
        kernel.summary,
        kernel_prototype(language, kernel),
        [Storage("frame", printer.frame.size // 8)] if printer.frame.size else [],
        map(_storage, unused),
        body,
        may_inline=not kernel.callees and len(printer.ops) <= _MOST_INLINED_OPERATIONS,
    )


def _storage(parameter: Parameter) -> Storage:
    is_written = parameter.role != "input"
    return Storage(f"{'out' if is_written else 'in'}_{parameter.name}", parameter.words, 8, True, is_written)


def _places(op: Op) -> tuple[WordPlace, ...]:
    return (op.place,) if op.place else op.places


def _read_once(ops: Sequence[Op]) -> set[Word]:
    """The words that one operation reads, with no store or call between their making and that."""
    recent: set[Word] = set()
    once: dict[Word, bool] = {}
    for op in ops:
        for arg in op.args:
            once[arg] = arg in recent and arg not in once
        recent.update(op.results)
        if op.code in (opcodes.STORE, opcodes.CALL):
            recent = set()
    return {word for word, is_read_once in once.items() if is_read_once}


class _Printer:
    def __init__(self, language: Language, kernel: Kernel, callees: Callees) -> None:
        self.language, self.callees = language, callees
        self.parameters = {parameter: _storage(parameter) for parameter in kernel.parameters}
        self.names: dict[Word, str] = {
            word: f"v_{name}_{index}" for word, (name, index) in tag_words(kernel.ops).items()
        }
        self.names |= {parameter.value: storage.name for parameter, storage in self.parameters.items()}
        self.used: set[Word] = set()
        self.last_mention: dict[Parameter | Buffer, Op] = {}
        self.ops: list[Op] = []
        for op in reversed(kernel.ops):  # hints for the prover are not printed; what only they read is dead
            if op.code is not opcodes.CLAIM and (not op.results or not self.used.isdisjoint(op.results)):
                self.used.update(op.args)
                self.ops.append(op)
                for place in _places(op):
                    self.last_mention.setdefault(place.area, op)
        self.ops.reverse()
        self.bits = single_bits(self.ops) if language.hidden_bit else {}
        self.nestable = _read_once(self.ops) - self.names.keys() - self.bits.keys()
        # All buffers lie in one array, `frame`. One that is no longer needed gives its place to later ones.
        self.frame = Frame("frame")
        self.slots: dict[Parameter | Buffer, Memory] = {}

    def body(self) -> list[str]:
        lines = []
        for op in self.ops:
            lines += self.statements(op)
            lines += [self.hide(word) for word in op.results if word in self.bits and word in self.used]
            for area in dict.fromkeys(place.area for place in _places(op)) if self.slots else ():
                if area in self.slots and self.last_mention[area] is op:
                    self.frame.release(self.slots[area], area.words)
        return lines

    def text(self, word: Word) -> str:
        if isinstance(word, int):
            return self.language.literal.format(word) if word > 64 else str(word)
        return self.names.setdefault(word, f"{'w' if word.kind == 'word' else 'c'}{len(self.names)}")

    def define(self, word: Value, expression: str) -> list[str]:
        """A short expression for a word that has no name is printed where the word is read."""
        if word in self.nestable and len(expression) <= self.language.longest_nested:
            self.names[word] = expression if _PRIMARY.fullmatch(expression) else f"({expression})"
            return []
        return [self.language.define(self.text(word), expression)]

    def hide(self, word: Value) -> str:
        """Copies a word through an optimisation barrier (see bits.py). Later statements read the copy."""
        plain, language = self.text(word), self.language
        self.names[word] = f"{plain}_hidden"
        hidden = language.hidden_carry if self.bits[word] else language.hidden_bit
        return language.define(self.names[word], hidden.format(plain))

    def locate(self, place: WordPlace) -> tuple[Storage, str]:
        """The array, and the index in it."""
        area = place.area
        if isinstance(area, Parameter):
            return self.parameters[area], str(place.index)
        if area not in self.slots:
            self.slots[area] = self.frame.reserve(area.words)
        return Storage("frame"), str(self.slots[area].offset // 8 + place.index)

    def statements(self, op: Op) -> list[str]:
        language, args = self.language, list(map(self.text, op.args))
        if op.code is opcodes.NOTE:
            return [language.comment.format(op.text)]
        if op.code is opcodes.CALL:
            callee = self.callees(op.text)
            pointers = (language.address(*self.locate(p), callee.type_at(i)) for i, p in enumerate(op.places))
            return [language.statement.format(f"{callee.name}({', '.join(pointers)})")]
        if op.place:
            array, index = self.locate(op.place)
            if args:
                return [language.statement.format(f"{array.name}[{index}] = {args[0]}")]
            return self.define(op.results[0], f"{array.name}[{index}]")
        results = op.results[::-1] if op.code is MULTIPLY_ADD else op.results
        word, carry, *_ = [*(self.text(result) if result in self.used else None for result in results), None]
        if word is None or carry or op.code not in language.expressions:
            return language.statements(op.code, word, carry, args)
        if isinstance(op.args[0], int):
            args[0] = language.typed_literal.format(op.args[0])
        return self.define(results[0], _ZERO_TERM.sub("", language.expressions[op.code].format(*args)))
