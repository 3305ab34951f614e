"""Makes the machine code of a *routine*: loops and branches on public counts, around calls (see routine/ir.py).

All its variables lie in the stack frame, so its callees need save no register.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from ecgen.field.shape import WORD
from ecgen.machine.code import Body, Comment, Label, Line, Memory, StackArgument
from ecgen.machine.frame import Frame
from ecgen.machine.processor import Processor
from ecgen.machine.routine_steps import (
    AddressOf,
    Branch,
    Invoke,
    LoadNumber,
    Operate,
    ReadMemory,
    Step,
    WriteMemory,
)
from ecgen.routine import ir
from ecgen.routine.ir import Array, Counter, Index, Place, Routine, Variable

_Item = Step | Label | Comment


def lower(routine: Routine, processor: Processor, symbols: Mapping[str, str], saved: Sequence[str]) -> Body:
    """`symbols` has the symbol for each name that it calls. `saved` are the registers to keep for the caller."""
    lowering = _RoutineLowering(routine, processor, symbols)
    lowering.block(routine.body)
    if routine.result is not None:
        spare = [register for register in processor.scratch if register != processor.result]
        lowering.evaluate(routine.result, processor.result, spare)
    lines: list[Line] = []
    for step in _without_reloads(lowering.steps):
        lines += [step] if isinstance(step, Label | Comment) else processor.routine_step(step)
    return Body(lines, lowering.frame.size, list(saved), bool(symbols))


def _without_reloads(steps: Sequence[_Item]) -> Iterator[_Item]:
    """Drops a load of what a register still holds: the same constant, or the word that was just stored from it."""
    needless: list[_Item] = []
    for step in steps:
        if step in needless:
            continue
        if isinstance(step, WriteMemory):
            needless = [earlier for earlier in needless if isinstance(earlier, LoadNumber)]
            needless += [ReadMemory(step.register, step.location)] if step.size == 8 else []
        else:
            needless = [step] if isinstance(step, LoadNumber) else []
        yield step


class _RoutineLowering:
    def __init__(self, routine: Routine, processor: Processor, symbols: Mapping[str, str]) -> None:
        self.arguments, self.frame = processor.registers.arguments, Frame(processor.registers.stack_pointer)
        self.scratch, self.result, self.symbols = processor.scratch, processor.result, symbols
        self.steps: list[_Item] = []
        self.labels = itertools.count(1)
        in_registers = len(self.arguments)
        counts = (len(call.arguments) for call in ir.flatten(routine.body) if isinstance(call, ir.Call))
        self.frame.reserve(max(0, max(counts, default=0) - in_registers))  # for its calls' further arguments
        # Where each word lies, or an array's address.
        self.slots: dict[Array | Variable | Counter, Memory | StackArgument] = {}
        self.arrays: dict[Array, int] = {}  # those that lie at a fixed offset
        for index, parameter in enumerate(routine.parameters):
            if index < in_registers:
                self.slots[parameter] = self.frame.reserve(1)
                self.steps.append(WriteMemory(self.arguments[index], self.slots[parameter]))
            else:
                self.slots[parameter] = StackArgument(index - in_registers)
        for local in routine.locals:
            self.declare(local)

    def declare(self, local: Array | Variable) -> None:
        if isinstance(local, Variable):
            self.slots[local] = self.frame.reserve(1)
            return
        start = self.frame.reserve(-(-local.length * local.unit // 8) + local.align // 8 - 1).offset
        if local.align == 8:
            self.arrays[local] = start
            return
        self.slots[local], register = self.frame.reserve(1), self.scratch[0]
        self.steps += [
            AddressOf(register, Memory(self.frame.base, start + local.align - 8)),
            Operate("and", register, -local.align),
            WriteMemory(register, self.slots[local]),
        ]

    def block(self, body: Sequence[ir.Statement]) -> None:
        first, *spare = self.scratch
        for statement in body:
            match statement:
                case ir.Note(text):
                    self.steps.append(Comment(text))
                case ir.Call():
                    self.call(statement)
                case ir.Loop():
                    self.loop(statement)
                case ir.If():
                    self.branch(statement)
                case ir.InPieces():
                    self.in_pieces(statement)
                case ir.Copy():
                    self.copy(statement)
                case ir.TakeTail():
                    self.take_tail(statement)
                case ir.Set(target, value):
                    self.evaluate(value, first, spare)
                    where = self.locate(target, *spare) if isinstance(target, Place) else self.slots[target]
                    self.steps.append(WriteMemory(first, where))

    def call(self, call: ir.Call) -> None:
        registers, (first, *spare) = self.arguments, self.scratch
        for register, argument in zip(registers, call.arguments, strict=False):
            self.evaluate(argument, register, self.scratch)
        for index, argument in enumerate(call.arguments[len(registers) :]):
            self.evaluate(argument, first, spare)
            self.steps.append(WriteMemory(first, Memory(self.frame.base, 8 * index)))
        self.steps.append(Invoke(self.symbols[call.operation]))
        if call.result:
            self.steps.append(WriteMemory(self.result, self.slots[call.result]))

    def loop(self, loop: ir.Loop) -> None:
        register = self.scratch[0]
        if isinstance(loop.count, Variable):
            slot, past = self.slots[loop.count], next(self.labels)
            self.slots[loop.counter] = slot
            self.steps += [ReadMemory(register, slot), Branch(past, register, 0, skips=True)]
            self.repeat(loop.body, slot, -loop.step, 0)
            self.steps.append(Label(past))
        elif loop.count:
            self.slots[loop.counter] = own = self.frame.reserve(1)
            self.steps.append(LoadNumber(register, loop.start % WORD))
            self.repeat(loop.body, own, loop.step, loop.start + loop.step * loop.count)
            self.frame.release(own, 1)
            del self.slots[loop.counter]

    def repeat(self, body: Sequence[ir.Statement], slot: Memory | StackArgument, step: int, end: int) -> None:
        """The counter starts in the first scratch register."""
        register, top = self.scratch[0], next(self.labels)
        self.steps += [Label(top), WriteMemory(register, slot)]
        self.block(body)
        self.steps += [ReadMemory(register, slot), Operate("add", register, step), Branch(top, register, end)]

    def test(self, condition: ir.Compare | ir.Same) -> tuple[list[_Item], int | str]:
        """After the steps, the first scratch register equals the value if and only if the condition holds."""
        register, other, _ = self.scratch
        if isinstance(condition, ir.Same):
            return [
                ReadMemory(register, self.slots[condition.first]),
                ReadMemory(other, self.slots[condition.second]),
            ], other
        read = ReadMemory(register, self.slots[condition.count])
        if condition.relation == "==":
            return [read], condition.number
        return [read, Operate("add", register, -condition.number - 1), Operate("shr", register, 63)], 0

    def branch(self, branch: ir.If) -> None:
        (test, value), register = self.test(branch.condition), self.scratch[0]
        body, past = next(self.labels), next(self.labels)
        self.steps += [*test, Branch(body, register, value, skips=True)]
        self.block(branch.otherwise)
        self.steps += [LoadNumber(register, 0), Branch(past, register, 0, skips=True), Label(body)]
        self.block(branch.body)
        self.steps.append(Label(past))

    def in_pieces(self, loop: ir.InPieces) -> None:
        (is_last, _), register = self.test(ir.Compare(loop.count, ">", loop.size)), self.scratch[0]
        before, self.steps = self.steps, []
        self.block(loop.body)
        changes: dict[Array | Variable, int] = {x: loop.size * x.length * x.unit for x in loop.arrays}
        for item, change in (*changes.items(), (loop.count, -loop.size)):
            slot = self.slots[item]
            self.steps += [
                ReadMemory(register, slot),
                Operate("add", register, change),
                WriteMemory(register, slot),
            ]
        body, self.steps = self.steps, before
        self.until(is_last, register, 1, body)

    def copy(self, copy: ir.Copy) -> None:
        moved, to_target, to_source = self.scratch
        target = self.locate(copy.target, to_target, moved)
        source = self.locate(copy.source, to_source, moved)
        whole = copy.bits // 64 * 8

        def at(location: Memory, offset: int) -> Memory:
            return Memory(location.base, location.offset + offset)

        if copy.reverses:
            for offset, mirrored in enumerate(reversed(range(copy.bits // 8))):
                self.steps += [
                    ReadMemory(moved, at(source, mirrored), 1),
                    WriteMemory(moved, at(target, offset), 1),
                ]
            return
        for offset in range(0, whole, 8):
            self.steps += [ReadMemory(moved, at(source, offset)), WriteMemory(moved, at(target, offset))]
        rest, length = copy.bits % 64, -(-copy.bits // 8)
        if rest and copy.target.array.unit == 8:
            if whole or length == 8:  # the source's last 8 bytes end in the rest
                self.steps.append(ReadMemory(moved, at(source, length - 8)))
                self.steps += [Operate("shr", moved, 8 * (-length % 8))] if length % 8 else []
                if rest % 8:
                    self.steps += [LoadNumber(to_source, (1 << rest) - 1), Operate("and", moved, to_source)]
                self.steps.append(WriteMemory(moved, at(target, whole)))
                return
            self.steps += [LoadNumber(moved, 0), WriteMemory(moved, target)]
        for offset in range(whole, length):
            self.steps.append(ReadMemory(moved, at(source, offset), 1))
            if offset == copy.bits // 8:
                self.steps.append(Operate("and", moved, (1 << rest % 8) - 1))
            self.steps.append(WriteMemory(moved, at(target, offset), 1))

    def take_tail(self, take: ir.TakeTail) -> None:
        """Copies the source's last piece to the cleared target, by words and then bytes, and takes it off the count."""
        (moved, tail, other), (target, source) = self.scratch, self.arguments[:2]
        slot = self.slots[take.count]
        self.steps.append(ReadMemory(tail, slot))
        self.shorten_to_tail(tail, 8 * take.target.length, moved)
        self.steps += [LoadNumber(moved, 0), Operate("add", moved, tail)]
        self.steps += [Operate("mul", moved, -1), ReadMemory(other, slot), Operate("add", other, moved)]
        self.steps += [
            WriteMemory(other, slot),
            ReadMemory(source, self.slots[take.source]),
            Operate("add", source, other),
        ]
        self.block(ir.fill(take.target[0], [0] * take.target.length))
        self.evaluate(take.target[0], target, [moved])
        self.steps += [LoadNumber(other, 0), Operate("add", other, tail), Operate("shr", other, 3)]
        self.steps.append(Operate("and", tail, 7))
        units: dict[str, Literal[1, 8]] = {other: 8, tail: 1}
        for left, unit in units.items():
            move = (
                ReadMemory(moved, Memory(source, 0), unit),
                WriteMemory(moved, Memory(target, 0), unit),
            )
            advance = Operate("add", source, unit), Operate("add", target, unit), Operate("add", left, -1)
            self.until((), left, 0, [*move, *advance])

    def shorten_to_tail(self, count: str, size: int, spare: str) -> None:
        """Takes pieces of `size` bytes off the count until at most one is left. Only a count of 0 becomes 0."""
        is_negative = LoadNumber(spare, 0), Operate("add", spare, count), Operate("shr", spare, 63)
        if size.bit_count() == 1:
            self.steps += [Operate("add", count, -1), *is_negative, Operate("and", count, size - 1)]
            self.steps += [
                Operate("mul", spare, -size),
                Operate("add", count, spare),
                Operate("add", count, 1),
            ]
            return
        # Subtracting costs little beside the work on each piece, and spares the prover a division.
        self.steps.append(Operate("add", count, -size - 1))
        self.until(is_negative, spare, 1, [Operate("add", count, -size)])
        self.steps.append(Operate("add", count, size + 1))

    def until(self, test: Sequence[_Item], register: str, value: int, body: Sequence[_Item]) -> None:
        """Repeats the body, perhaps not at all, until the test leaves this value in the register."""
        past, top = next(self.labels), next(self.labels)
        self.steps += [*test, Branch(past, register, value, skips=True), Label(top), *body]
        self.steps += [*test, Branch(top, register, value), Label(past)]

    def locate(self, place: Place, register: str, spare: str) -> Memory:
        """The location lasts as long as the register is kept."""
        return self.locate_item(place.array, place.index, place.array.unit, register, spare)

    def locate_item(self, array: Array, index: Index, unit: int, register: str, spare: str) -> Memory:
        offset = unit * index.constant + self.arrays.get(array, 0)
        if array in self.arrays and not index.terms:
            return Memory(self.frame.base, offset)
        self.steps.append(
            AddressOf(register, Memory(self.frame.base, 0))
            if array in self.arrays
            else ReadMemory(register, self.slots[array])
        )
        self.add_terms(index.terms, unit, register, spare)
        return Memory(register, offset)

    def multiple(self, factor: int, counter: Counter | Variable, register: str) -> None:
        self.steps.append(ReadMemory(register, self.slots[counter]))
        if factor != 1:
            self.steps.append(Operate("mul", register, factor))

    def add_terms(
        self, terms: Sequence[tuple[int, Counter | Variable]], unit: int, register: str, spare: str
    ) -> None:
        for factor, counter in terms:
            self.multiple(unit * factor, counter, spare)
            self.steps.append(Operate("add", register, spare))

    def evaluate(self, value: Place | ir.Expression, register: str, spare: Sequence[str]) -> None:
        match value:
            case int(number) | Index(number, ()):
                self.steps.append(LoadNumber(register, number % WORD))
            case Index(constant, terms):
                self.multiple(*terms[0], register)
                if terms[1:]:
                    self.add_terms(terms[1:], 1, register, spare[0])
                if constant:
                    self.steps.append(Operate("add", register, constant))
            case ir.Divided(dividend, divisor):
                self.evaluate(dividend, register, spare)
                self.steps.append(Operate("shr", register, divisor.bit_length() - 1))
            case Variable():
                self.steps.append(ReadMemory(register, self.slots[value]))
            case Place():
                if (location := self.locate(value, register, spare[0])) != Memory(register, 0):
                    self.steps.append(AddressOf(register, location))
            case ir.Load(place):
                self.steps.append(
                    ReadMemory(register, self.locate(place, register, spare[0]), place.array.unit)
                )
            case ir.Bit():
                self.bit(value, register, spare)
            case ir.Xor(first, second) | ir.And(first, second):
                self.evaluate(first, register, spare)
                if not isinstance(second, int):
                    self.evaluate(second, spare[0], spare[1:])
                operand = second if isinstance(second, int) else spare[0]
                self.steps.append(Operate("xor" if isinstance(value, ir.Xor) else "and", register, operand))

    def bit(self, bit: ir.Bit, register: str, spare: Sequence[str]) -> None:
        """Every target with registers is little-endian, so a bit of a word is found as one of a byte."""
        other = spare[0]
        if all(factor % 8 == 0 for factor, _ in bit.position.terms):
            byte, shift = divmod(bit.position.constant, 8)
            index = Index(byte, tuple((factor // 8, counter) for factor, counter in bit.position.terms))
            self.steps.append(ReadMemory(register, self.locate_item(bit.array, index, 1, register, other), 1))
            if shift:
                self.steps.append(Operate("shr", register, shift))
            if shift + bit.width < 8:
                self.steps.append(Operate("and", register, (1 << bit.width) - 1))
            return
        assert bit.width == 1
        self.evaluate(bit.position, other, [register])
        self.evaluate(bit.array[0], register, [other])
        self.steps += [Operate("shr", other, 3), Operate("add", register, other)]
        self.steps.append(ReadMemory(register, Memory(register, 0), 1))
        self.evaluate(bit.position, other, spare[1:])
        self.steps += [Operate("and", other, 7), Operate("bit", register, other)]
