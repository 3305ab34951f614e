"""Register allocation in one forward pass: where each word is now, and which one to evict.

The word whose next use is furthest goes, and is stored only then. Words that lie in memory stay there
until an instruction needs them in a register. Only moves are emitted here, so flags are never disturbed.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from heapq import heappop, heappush
from operator import countOf

from ecgen.field.shape import to_words
from ecgen.limb.core import opcodes
from ecgen.limb.core.ir import Buffer, Kernel, Op, Parameter, Word, WordPlace
from ecgen.limb.naming import Tags
from ecgen.machine.code import ConstantOperand, Instruction, Line, Memory, Operand, StackArgument
from ecgen.machine.forms import Encoder, Form
from ecgen.machine.frame import Frame
from ecgen.machine.processor import Abi, Processor

Home = WordPlace | Memory | StackArgument | int


class Allocator:
    slot_words = 1  # the size of a register, and so of a spill slot

    def __init__(
        self, kernel: Kernel, forms: Sequence[Form | None], tags: Tags, processor: Processor, abi: Abi
    ) -> None:
        registers = processor.registers
        self.ops, self.forms, self.processor = kernel.ops, forms, processor
        self.available = (*registers.caller_saved, *registers.usable_callee_saved(abi))
        self.lines: list[Line] = []
        self.frame = Frame(registers.stack_pointer)
        self.current = -1  # the operation being compiled
        self.position = -1  # a word is live if an operation after this one reads it
        self.touched: set[str] = set()  # the registers that have been written
        self.pinned: set[str] = set()  # read by the instruction being made
        self.holders: dict[str, Word] = {}  # the word in each register
        # These only spare a search of `holders`, and may be out of date.
        self._last_register: dict[Word, str] = {}  # that each word was put in
        self._copied: set[Word] = set()  # the words that were ever in two registers at once
        self._expiries: list[tuple[int, str]] = []  # a heap of registers, by their words' last uses
        self.pointers = {parameter.value for parameter in kernel.parameters if parameter.words}
        # The registers that hold no number of this kernel's: the caller's contents, or a pointer.
        self.without_data = set(self.available)
        self.homes: dict[Word, Home] = {}  # where a word can be read from once it has left its register
        self.buffers: dict[Buffer, Memory] = {}
        self.names: dict[Word, str] = {word: f"{name}.{index}" for word, (name, index) in tags.items()}
        self.uses: dict[Word | Buffer, list[int]] = defaultdict(list)
        self.fixed_uses: dict[str, list[int]] = defaultdict(list)  # the operations that need each register
        self.keepers: dict[Word, Word | Buffer] = {}  # the pointer or buffer behind a word in memory
        self._find_uses()
        self.last_use = {word: positions[-1] for word, positions in self.uses.items()}
        for index, parameter in enumerate(kernel.parameters):
            self.names[parameter.value] = f"&{parameter.name}" if parameter.words else parameter.name
            if index >= len(registers.arguments):
                self.homes[parameter.value] = StackArgument(index - len(registers.arguments))
            elif self.is_live(parameter.value):
                self._assign(registers.arguments[index], parameter.value)

    def _find_uses(self) -> None:
        """Using a word that lies in an argument or a buffer also uses the pointer or the buffer."""
        keepers = self.keepers
        for position, (op, form) in enumerate(zip(self.ops, self.forms, strict=True)):
            if op.code is opcodes.LOAD and op.place:
                keepers[op.results[0]] = _keeper(op.place)
                continue
            for arg in op.args:
                self.uses[arg].append(position)
                if arg in keepers:
                    self.uses[keepers[arg]].append(position)
            for place in (op.place,) if op.place else op.places:
                self.uses[_keeper(place)].append(position)
            if op.place and isinstance(op.place.area, Buffer):
                keepers |= {x: op.place.area for x in op.args if not isinstance(x, int) and x not in keepers}
            for register in form.fixed_registers if form else ():
                self.fixed_uses[register].append(position)

    def _after_now(self, positions: list[int]) -> float:
        index = bisect_right(positions, self.position)
        return positions[index] if index < len(positions) else math.inf

    def is_live(self, word: Word | Buffer) -> bool:
        """Whether an operation after this one needs it."""
        return self.last_use.get(word, -1) > self.position

    @contextmanager
    def reading(self) -> Iterator[None]:
        """While operands are being found, the words that this operation reads count as live."""
        now, self.position = self.position, self.current - 1
        yield
        self.position = now

    def append(self, instructions: list[Instruction], remark: str = "") -> None:
        instructions[-1].remark = remark
        self.lines += instructions

    def register_of(self, word: Word) -> str | None:
        """A register that holds the word, if any does; preferably none that some instruction needs for itself."""
        if word not in self._copied:
            last = self._last_register.get(word, "")
            return last if self.holders.get(last) == word else None
        found = None
        for register, holder in self.holders.items():
            if holder == word:
                if register not in self.fixed_uses:
                    return register
                found = register
        return found

    def address(self, place: WordPlace) -> Memory:
        if isinstance(place.area, Parameter):
            return Memory(self.in_register(place.area.value), 8 * place.index)
        if place.area not in self.buffers:
            self.buffers[place.area] = self.frame.reserve(place.area.words)
        return Memory(self.frame.base, self.buffers[place.area].offset + 8 * place.index)

    def as_immediate(self, word: Word, encode: Encoder) -> Operand | None:
        home = word if isinstance(word, int) else self.homes.get(word)
        return encode(home) if isinstance(home, int) else None

    def source_of_move(self, word: Word) -> Operand:
        short = self.as_immediate(word, self.processor.immediate)
        return self.locate(word) if short is None else short

    def locate(self, word: Word) -> Operand:
        """A register or a place in memory that holds the word, valid until the current operation ends."""
        home = word if isinstance(word, int) else self.homes.get(word)
        if register := self.register_of(word):
            self.pinned.add(register)
            return register
        assert home is not None
        if isinstance(home, int):
            return ConstantOperand(tuple(to_words(home, self.slot_words)))
        return self.address(home) if isinstance(home, WordPlace) else home

    def move(self, register: str, source: Operand, word: Word) -> None:
        if source != register:
            on_stack = isinstance(source, StackArgument) or (
                isinstance(source, Memory) and source.base == self.frame.base
            )
            self.append(self.processor.move(register, source), self.names.get(word, "") if on_stack else "")

    def in_register(self, word: Word) -> str:
        source = self.locate(word)
        if isinstance(source, str):
            return source
        with self.reading():
            register = self.take(word)
        self.move(register, source, word)
        self.hold(register, word)
        return register

    def _assign(self, register: str, word: Word) -> None:
        last = self._last_register.get(word, register)
        if last != register and self.holders.get(last) == word:
            self._copied.add(word)
        self.holders[register], self._last_register[word] = word, register
        heappush(self._expiries, (self.last_use.get(word, -1), register))

    def hold(self, register: str, word: Word) -> None:
        self._assign(register, word)
        self.pinned.add(register)
        self.touched.add(register)
        (self.without_data.add if word in self.pointers else self.without_data.discard)(register)

    def take(self, word: Word) -> str:
        """A register for the word, emptied if need be."""
        holders, pinned, last_use = self.holders, self.pinned, self.last_use.get(word, self.position)
        avoided = set(pinned)  # with those that an instruction needs while the word lives
        for register, positions in self.fixed_uses.items():
            if register not in holders and register not in pinned and self._is_wanted_next(register, word):
                return register
            if self._after_now(positions) <= last_use:
                avoided.add(register)
        if avoided.issuperset(self.available):
            avoided = pinned
        for register in self.available:
            if register not in holders and register not in avoided:
                return register
        victim = max([r for r in self.available if r not in avoided], key=self._eviction_rank)
        self.evict(victim)
        return victim

    def _is_wanted_next(self, register: str, word: Word) -> bool:
        """Whether the next instruction that needs this register reads the word there, and leaves it."""
        upcoming = self._after_now(self.fixed_uses[register])
        form = self.forms[int(upcoming)] if upcoming < math.inf else None
        if form is None or form.kept_register != register:
            return False
        return self.ops[int(upcoming)].args[form.reads[0].argument] == word

    def _is_only_copy(self, register: str) -> bool:
        word = self.holders[register]
        return word not in self._copied or countOf(self.holders.values(), word) == 1

    def _eviction_rank(self, register: str) -> tuple[bool, float]:
        word = self.holders[register]
        return not self._is_only_copy(register), self._after_now(self.uses[word])

    def _must_be_kept(self, register: str) -> bool:
        word = self.holders[register]
        return (
            self.is_live(word)
            and not isinstance(word, int)
            and word not in self.homes
            and self._is_only_copy(register)
        )

    def evict(self, register: str) -> None:
        if self._must_be_kept(register):
            self.spill(register)
        del self.holders[register]

    def spill(self, register: str) -> None:
        word = self.holders[register]
        slot = self.homes[word] = self.frame.reserve(self.slot_words)
        self.append([self.processor.spill(slot, register)], self.names.get(word, ""))

    def fix(self, word: Word, register: str, fixed: Collection[str]) -> None:
        """Puts the word in the register, one of those that are `fixed` for this instruction."""
        if self.holders.get(register) != word:
            self.vacate(register, fixed)
            self.pinned.add(register)
            self.move(register, self.source_of_move(word), word)
            self.pinned.clear()
        self.hold(register, word)

    def vacate(self, register: str, fixed: Collection[str]) -> None:
        """Empties a register that an instruction needs, moving its word elsewhere if it is needed soon."""
        if register not in self.holders:
            return
        word = self.holders[register]
        if self.is_live(word) and not isinstance(word, int) and self._is_only_copy(register):
            others = [r for r in self.available if r not in self.pinned and r not in fixed]
            target = next((r for r in others if r not in self.holders), None) or max(
                others, key=self._eviction_rank
            )
            if target not in self.holders or self._eviction_rank(target) > self._eviction_rank(register):
                if target in self.holders:
                    self.evict(target)
                self.append(self.processor.move(target, register))
                self._assign(target, word)
                self.touched.add(target)
        self.evict(register)

    def release_dead(self) -> None:
        """Frees the registers of words that nothing needs any more, and unpins all."""
        self.pinned.clear()
        while self._expiries and self._expiries[0][0] <= self.position:
            _, register = heappop(self._expiries)
            if register in self.holders and not self.is_live(self.holders[register]):
                del self.holders[register]

    def release_memory(self, op: Op) -> None:
        for word in op.args:
            home = self.homes.get(word)
            if isinstance(home, Memory) and not self.is_live(word):
                self.frame.release(home, self.slot_words)
                del self.homes[word]
        for buffer in [x for x in self.buffers if not self.is_live(x)] if self.buffers else ():
            self.frame.release(self.buffers.pop(buffer), buffer.words)


def _keeper(place: WordPlace) -> Word | Buffer:
    return place.area.value if isinstance(place.area, Parameter) else place.area
