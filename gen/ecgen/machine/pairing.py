"""Allocation for a processor that computes only on registers, and moves two adjacent words at the price of one."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from ecgen.limb.core import opcodes
from ecgen.limb.core.ir import Kernel, Op, Parameter, Word, WordPlace
from ecgen.limb.naming import Tags
from ecgen.machine.allocator import Allocator
from ecgen.machine.code import Body, Instruction, Memory, Operand
from ecgen.machine.forms import Form
from ecgen.machine.processor import Abi, Processor
from ecgen.machine.selection import Selector

_SOON = 64  # a word moves with its neighbour only if both are needed within so many operations


class PairingProcessor(Processor):
    """Its store instruction takes one word, or two. None of its instructions needs a particular register."""

    def select_and_allocate(self, kernel: Kernel, abi: Abi) -> Body:
        return _PairingSelector(replace(kernel, ops=tuple(_paired(kernel.ops))), self, abi).run()

    @abstractmethod
    def load_pair(self, first: str, second: str, address: Memory) -> Instruction: ...

    @abstractmethod
    def spill_pair(self, slot: Memory, first: str, second: str) -> Instruction: ...


def _beside(place: WordPlace) -> WordPlace:
    return WordPlace(place.area, place.index ^ 1)


def _paired(ops: Sequence[Op]) -> list[Op]:
    """A load moves up to that of its neighbour, and a store waits to become one with that of its neighbour."""
    groups: list[list[Op]] = []
    loads: dict[WordPlace, int] = {}
    stores: dict[WordPlace, int] = {}  # those that may still wait
    for position, op in enumerate(ops):
        groups.append([op])
        if op.code is opcodes.CALL:
            loads, stores = {}, {}
        elif op.code is opcodes.LOAD and op.place:
            stores.pop(op.place, None)
            if _beside(op.place) in loads:
                groups[loads.pop(_beside(op.place))].append(groups[position].pop())
            else:
                loads[op.place] = position
        elif op.code is opcodes.STORE and op.place:
            loads.pop(_beside(op.place), None)
            earlier = stores.pop(_beside(op.place), None)
            if earlier is None or position - earlier > _SOON:
                stores[op.place] = position
            else:
                first, second = (groups[earlier].pop(), op)[:: 1 if op.place.index % 2 else -1]
                groups[position] = [replace(first, args=first.args + second.args)]
    return [op for group in groups for op in group]


class _PairingAllocator(Allocator):
    processor: PairingProcessor

    def __init__(
        self, kernel: Kernel, forms: Sequence[Form | None], tags: Tags, processor: Processor, abi: Abi
    ) -> None:
        super().__init__(kernel, forms, tags, processor, abi)
        self.lying: dict[WordPlace | Memory, list[Word]] = defaultdict(list)  # all words that are ever there
        self.loaded: dict[Word, list[Word]] = defaultdict(list)  # through each pointer
        # The last operation that needs each pointer, even if all its words are in registers by then.
        self.needed_until: dict[Word, int] = defaultdict(int)
        # The pointers' registers are taken last: llvm-mca runs a kernel in a loop, and would see a false dependence.
        pointers = processor.registers.arguments[: len(kernel.parameters)]
        self.available = tuple(sorted(self.available, key=pointers.__contains__))
        for position, op in enumerate(self.ops):
            for place in (op.place,) if op.place else op.places:
                for offset, word in enumerate(op.results or op.args):
                    self.lying[place + offset].append(word)
                if isinstance(place.area, Parameter):
                    self._note_access(op, position, place.area.value)

    def _note_access(self, op: Op, position: int, pointer: Word) -> None:
        """Keeps the pointer until here, or until a later use of a word that will probably have to be loaded again."""
        if op.code is opcodes.LOAD:
            self.loaded[pointer].append(op.results[0])
            waits = (end for start, end in pairwise(self.uses[op.results[0]]) if end - start > _SOON)
            position = max(waits, default=position)
        self.needed_until[pointer] = max(self.needed_until[pointer], position)

    def next_use(self, word: Word) -> float:
        return self._after_now(self.uses[word])

    def take(self, word: Word) -> str:
        for register in self.available:
            if register not in self.holders and register not in self.pinned:
                return register
        return self._take_from_pointer() or super().take(word)

    def _take_from_pointer(self) -> str | None:
        """Frees a pointer whose live words are all in registers. To evict one of those later is then to spill it."""
        for pointer, words in self.loaded.items():
            if self.needed_until[pointer] < self.current and (register := self.register_of(pointer)):
                live = [word for word in words if self.uses[word] and self.uses[word][-1] >= self.current]
                if register not in self.pinned and all(map(self.register_of, live)):
                    for word in words:
                        self.homes.pop(word, None)
                    del self.holders[register], self.loaded[pointer]
                    return register
        return None

    def move(self, register: str, source: Operand, word: Word) -> None:
        with self.reading():
            self.pinned.add(register)
            found = self._neighbour(word) if isinstance(source, Memory) else None
            if found is None or not isinstance(source, Memory):
                super().move(register, source, word)
                return
            neighbour, offset = found
            other = self.take(neighbour)
        self.hold(other, neighbour)
        pairs = [(register, word), (other, neighbour)][:: 1 if offset > 0 else -1]
        address = Memory(source.base, source.offset + min(0, offset))
        names = (
            " ".join(self.names.get(loaded, "") for _, loaded in pairs)
            if source.base == self.frame.base
            else ""
        )
        self.append([self.processor.load_pair(pairs[0][0], pairs[1][0], address)], names.strip())

    def _neighbour(self, word: Word) -> tuple[Word, int] | None:
        """A word beside this one that is worth loading now, and its offset from it."""
        home = self.homes.get(word)
        if self.ops[self.current].code is opcodes.CALL or not isinstance(home, WordPlace | Memory):
            return None
        beside: dict[WordPlace | Memory, int]
        if isinstance(home, WordPlace):
            beside = {_beside(home): -8 if home.index % 2 else 8}
        else:
            beside = {Memory(home.base, home.offset + offset): offset for offset in (8, -8)}
        for place, offset in beside.items():
            for other in self.lying.get(place, ()):
                is_there = self.homes.get(other) == place and not self.register_of(other)
                if is_there and self._has_room_until(self.next_use(other)):
                    return other, offset
        return None

    def _has_room_until(self, position: float) -> bool:
        return position <= self.current + _SOON and any(
            register not in self.holders or self.next_use(self.holders[register]) > position
            for register in self.available
            if register not in self.pinned
        )

    def _eviction_rank(self, register: str) -> tuple[bool, float]:
        return False, self.next_use(self.holders[register])

    def _is_only_copy(self, register: str) -> bool:
        return True

    def spill(self, register: str) -> None:
        """Also stores the word whose next use is closest to this one's. That second word keeps its register."""
        word = self.holders[register]
        wanted = self.next_use(word)
        others = {
            other: abs(self.next_use(self.holders[other]) - wanted)
            for other in self.holders
            if other != register and self._must_be_kept(other)
        }
        other = min(others, key=others.__getitem__, default=None)
        if other is None or others[other] > _SOON:
            super().spill(register)
            return
        first = self.frame.reserve(2)
        words, slots = (word, self.holders[other]), (first, Memory(first.base, first.offset + 8))
        for spilled, slot in zip(words, slots, strict=True):
            self.homes[spilled], self.lying[slot] = slot, [spilled]
        names = " ".join(self.names.get(spilled, "") for spilled in words)
        self.append([self.processor.spill_pair(first, register, other)], names.strip())


class _PairingSelector(Selector):
    allocator = _PairingAllocator
