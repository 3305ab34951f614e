"""Kernels on a bank of vector registers. The general registers hold only the arguments."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from ecgen.lanes.ir import Code, Vector
from ecgen.lanes.numbers import Hint
from ecgen.lanes.shape import VectorShape
from ecgen.limb.core import opcodes
from ecgen.limb.core.ir import Claim, Kernel, Op, Parameter, Value, Word, WordPlace
from ecgen.limb.core.opcodes import Opcode
from ecgen.machine.allocator import Allocator
from ecgen.machine.code import (
    Body,
    Instruction,
    Memory,
    Operand,
    StackArgument,
)
from ecgen.machine.forms import Form, Read
from ecgen.machine.processor import Abi, Processor
from ecgen.machine.selection import Selector

_PRODUCTS = (Code.SIGNED_PRODUCT, Code.UNSIGNED_PRODUCT, Code.ADD_LOW_PRODUCT, Code.ADD_HIGH_PRODUCT)


@dataclass(frozen=True, eq=False)
class VectorOpcode(Opcode):
    operation: Code = Code.ADD
    detail: tuple[int, ...] = ()


@cache
def _opcode(code: Code, detail: tuple[int, ...]) -> VectorOpcode:
    return VectorOpcode(code.name, multiplies=code in _PRODUCTS, operation=code, detail=detail)


_RECEIVE = Opcode("the vectors that the kernel before left in registers", (), cost=0)
_HAND_OVER = Opcode("the vectors that stay in registers for the next kernel", (), cost=0)


@dataclass(frozen=True)
class Resident:
    """A loop's state that stays in the highest `count` registers between kernels. Its first vector has the highest.

    A kernel is written as if the state lay in the arguments `read` and `written`. If it `keeps` the state, it leaves
    those registers as it found them.
    """

    count: int
    words: int  # of a vector
    read: str = ""
    written: str = ""
    keeps: bool = False

    def apply(self, ops: Sequence[Op]) -> tuple[Op, ...]:
        received = [Value() for _ in range(self.count)]
        left: dict[int, Word] = {}
        rest = []
        for op in ops:
            area = op.place.area.name if op.place else None
            if op.place and area == self.read:
                received[op.place.index // self.words] = op.results[0]
            elif op.place and area == self.written:
                left[op.place.index // self.words] = op.args[0]
            else:
                rest.append(op)
        first = [Op(_RECEIVE, tuple(received))] if self.read or self.keeps else []
        handed = received if self.keeps else [left[index] for index in sorted(left)]
        return (*first, *rest, *([Op(_HAND_OVER, (), tuple(handed))] if handed else []))


class VectorProcessor(Processor):
    """Its register file lists the vector registers, and calls the base of their spill slots the stack pointer."""

    shape: VectorShape
    pointer_registers: tuple[str, str]  # take turns to hold the arguments that come on the stack
    reach: int  # an operand in memory is loaded, not read in place, if one of this many operations reads it again

    def select_and_allocate(self, kernel: Kernel, abi: Abi) -> Body:
        return _VectorSelector(kernel, self, abi).run()

    @abstractmethod
    def load_pointer(self, register: str, argument: StackArgument) -> Instruction: ...

    @abstractmethod
    def ending(self, clears: bool) -> Op:
        """Lets code that knows no wide vectors run at full speed. If it `clears`, no vector register holds anything."""


def _constant(pattern: Sequence[int], lanes: int) -> int:
    return sum(pattern[index % len(pattern)] << 64 * index for index in range(lanes))


def word_operations(
    order: Sequence[Vector], parameters: Sequence[Parameter], shape: VectorShape, hints: Sequence[Hint] = ()
) -> tuple[Op, ...]:
    """Turns vector operations into the word operations that the allocator takes, with a vector as one wide word."""
    by_name = {parameter.name: parameter for parameter in parameters}
    words: dict[Vector, Word] = {}
    claims = _PendingClaims(hints, order, parameters, shape)
    ops = []
    for vector in order:
        code, args = vector.code, tuple(map(words.__getitem__, vector.args))
        if code is Code.CONSTANT:
            words[vector] = _constant(vector.detail, shape.lanes)
            continue
        place = WordPlace(by_name[vector.place.argument], vector.place.offset // 8) if vector.place else None
        words[vector] = result = Value()
        opcode = _opcode(code, vector.detail)
        if code is Code.LOAD:
            ops.append(Op(opcodes.LOAD, (result,), place=place))
        elif code is Code.LOAD_WORD:
            ops += [Op(opcodes.LOAD, (word := Value(),), place=place), Op(opcode, (result,), (word,))]
        elif code is Code.INTEGER and place and isinstance(place.area, Parameter):
            ops.append(Op(opcode, (result,), (place.area.value,)))
        elif place:
            ops.append(Op(opcode, (), args, place))
        else:
            ops.append(Op(opcode, (result,), args))
        if vector in claims.due:
            ops += claims.after(vector, words)
    return (*claims.arguments(), *ops)


class _PendingClaims:
    """Makes each hint a comment for the prover, after its last vector. Vector k of argument i is named `argi.k`."""

    def __init__(
        self,
        hints: Sequence[Hint],
        order: Sequence[Vector],
        parameters: Sequence[Parameter],
        shape: VectorShape,
    ) -> None:
        self.names = {parameter.name: f"arg{index}" for index, parameter in enumerate(parameters)}
        self.shape, self.count = shape, 0
        self.loads: dict[str, dict[int, Value]] = {}
        self.due: dict[Vector, list[Hint]] = {}
        position = {vector: index for index, vector in enumerate(order)}
        for hint in hints:
            made = [vector for vector in hint.vectors if vector.code not in (Code.CONSTANT, Code.LOAD)]
            if made and all(vector in position for vector in made):
                self.due.setdefault(max(made, key=position.__getitem__), []).append(hint)

    def after(self, vector: Vector, words: dict[Vector, Word]) -> Iterable[Op]:
        for hint in self.due[vector]:
            self.count += 1
            members = tuple(self._word(member, words) for member in hint.vectors)
            yield Op(
                opcodes.CLAIM, claim=Claim("", f"{hint.name or 't'}_{self.count}", members, keyword=hint.kind)
            )

    def _word(self, vector: Vector, words: dict[Vector, Word]) -> Word:
        if vector.code is Code.CONSTANT:
            return vector.detail[0]
        if vector.code is Code.LOAD and vector.place:
            loads = self.loads.setdefault(self.names[vector.place.argument], {})
            return loads.setdefault(vector.place.offset // self.shape.bytes, Value())
        return words[vector]

    def arguments(self) -> Iterable[Op]:
        for name, loads in self.loads.items():
            members = tuple(loads.get(index, 0) for index in range(max(loads) + 1))
            yield Op(opcodes.CLAIM, claim=Claim("", name, members, implicit=True))


class _VectorAllocator(Allocator):
    processor: VectorProcessor
    loaded: tuple[tuple[str, StackArgument], ...] = ()  # pointers in registers, the last used first

    def address(self, place: WordPlace) -> Memory:
        home = self.homes.get(place.area.value) if isinstance(place.area, Parameter) else None
        if not isinstance(home, StackArgument):
            return super().address(place)
        register = next((register for register, held in self.loaded if held == home), None)
        if register is None:
            recent = [register for register, _ in self.loaded[:1]]
            register = next(spare for spare in self.processor.pointer_registers if spare not in recent)
            self.lines.append(self.processor.load_pointer(register, home))
        self.loaded = ((register, home), *(pair for pair in self.loaded if pair[0] != register))
        return Memory(register, 8 * place.index)

    def resident_registers(self, words: Sequence[Word]) -> list[tuple[str, Word]]:
        return list(zip(reversed(self.processor.registers.caller_saved), words, strict=False))

    def take(self, word: Word) -> str:
        """A vector that stays for the next kernel is made in the register where it must end, if that is free."""
        handed = next((op.args for op in self.ops[-2:] if op.code is _HAND_OVER), ())
        for register, own in self.resident_registers(handed) if word in handed else ():
            if own == word and register not in self.holders and register not in self.pinned:
                return register
        return super().take(word)

    def distance(self, word: Word) -> float:
        """To the next operation that reads it."""
        return self._after_now(self.uses[word]) - self.current

    def _eviction_rank(self, register: str) -> tuple[bool, float]:
        """Giving up what also lies in memory costs no store."""
        word = self.holders[register]
        return False, self.distance(word) * (1.5 if isinstance(word, int) or word in self.homes else 1)


class _VectorSelector(Selector):
    allocator = _VectorAllocator
    state: _VectorAllocator
    processor: VectorProcessor

    def __init__(self, kernel: Kernel, processor: VectorProcessor, abi: Abi) -> None:
        self._forms: dict[Opcode, Form] = {}
        super().__init__(kernel, processor, abi)
        self.state.slot_words = processor.shape.lanes

    def form(self, op: Op) -> Form:
        """On vectors, it depends on the opcode alone."""
        if op.code not in self._forms:
            self._forms[op.code] = super().form(op)
        return self._forms[op.code]

    def stays_in_memory(self, word: Word) -> bool:
        return not self.state.register_of(word) and self.state.distance(word) > self.processor.reach

    def gains_by_exchange(self, op: Op, form: Form) -> bool:
        first, second = op.args[form.reads[0].argument], op.args[form.reads[1].argument]
        if not self.stays_in_memory(first):
            return False
        return not self.stays_in_memory(second) or self.state.distance(first) > self.state.distance(second)

    def operand(self, read: Read, word: Word) -> Operand:
        op = self.state.ops[self.state.current]
        if read.memory and self.stays_in_memory(word) and op.args.count(word) == 1:
            return self.state.locate(word)
        return self.state.in_register(word)

    def select(self, op: Op, form: Form | None) -> None:
        if op.code is _RECEIVE:
            for register, word in self.state.resident_registers(op.results):
                self.state.hold(register, word)
            self.state.release_dead()
        elif op.code is _HAND_OVER:
            places = self.state.resident_registers(op.args)
            with self.state.reading():
                for register, word in places:
                    self.state.fix(word, register, [own for own, _ in places])
        elif form and op.place:
            self.store(op, form)
            self.state.release_dead()
            self.state.release_memory(op)
        else:
            super().select(op, form)
