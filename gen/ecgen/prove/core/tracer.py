"""The operations that a routine may do, on any processor. Each refuses what could depend on a secret.

A *routine* is loops on public counts around calls of functions that are proved separately. The prover runs it with
unknowns for its inputs and for each call's outputs. A register then holds (`Held`) a `Datum`, which is a known number
or made from those unknowns, or else an address, a public `Count` or a value of the caller's.

An argument has `parts`, such as a point's coordinates, of `size` bytes each. One of size 0 is passed by value.
"""

from collections.abc import Sequence

from ecgen.prove.core.areas import Areas, Count, Held
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.memory import Pointer, SpecifiedArgument
from ecgen.prove.core.trace import (
    Bits,
    Datum,
    Promise,
    TracedCall,
    TracedValue,
    bits_of,
    bound_of,
    conjunction,
    exclusive_or,
)
from ecgen.prove.core.words import WORD

STACK_ALIGNMENT, WIDEST_ALIGNMENT = 16, 64
_HALF = WORD // 2


def _signed(number: int) -> int:
    return (number + _HALF) % WORD - _HALF


def _are_bits(a: Datum, b: Datum) -> bool:
    return max(bound_of(a), bound_of(b)) <= 1


def _datum(held: Held) -> Datum:
    if not isinstance(held, Datum):
        raise NotProved("it takes an address, a count or a register of its caller for data")
    return held


class Tracer:
    """Records a routine's calls. Known numbers wrap at 64 bits.

    `entry` is the stack pointer on entry, modulo the widest alignment. With `must_probe`, the stack may not grow by
    a page that nothing touches.
    """

    def __init__(self, arguments: Sequence[SpecifiedArgument], entry: int, must_probe: bool) -> None:
        self.arguments, self.entry = arguments, entry
        self.areas = Areas(arguments, must_probe)
        self.alignment = STACK_ALIGNMENT  # the widest that the run has relied on
        self.calls: list[TracedCall] = []
        self.inputs: list[TracedValue] = []
        self.passed: list[Held] = []
        self.in_registers: list[TracedValue] = []  # the parts of what the highest vector registers hold
        for argument in arguments:
            parts = range(0 if argument.role == "output" else argument.parts)
            values = [TracedValue(argument, part, argument.bound) for part in parts]
            self.inputs += values
            self.in_registers += values if argument.registers else []
            if argument.size:
                self.passed.append(Pointer(argument, 0))
                for value in values:
                    self.areas.give(value)
            else:
                self.passed += values

    def pointer(self, base: Held, offset: int = 0) -> Pointer:
        if not isinstance(base, Pointer):
            raise NotProved("an address is no argument plus a public number, so it may depend on data")
        if not offset:
            return base
        offset += base.offset
        return Pointer(base.argument, offset if -_HALF <= offset < _HALF else _signed(offset))

    def add(self, a: Held, b: Held) -> Held:
        number, other = (a, b) if isinstance(a, int) else (b, a)
        if isinstance(number, int):
            if isinstance(other, int):
                return (number + other) % WORD
            if isinstance(other, Pointer):
                return self.pointer(other, number)
            if isinstance(other, Count):
                return Count(other.unknown, _signed(other.offset + number), other.factor)
            if number == 0:
                return other
        raise NotProved("a routine adds only public numbers")

    def multiply(self, a: Held, b: Held) -> Held:
        if isinstance(a, Count) and isinstance(b, int):
            return a.times(_signed(b))
        if not isinstance(a, int) or not isinstance(b, int):
            raise NotProved("a routine multiplies only public numbers")
        return a * b % WORD

    def bits(self, held: Held, start: Held, width: int = 64) -> Held:
        if not isinstance(start, int) or start >= 64:
            raise NotProved("the position of a bit is no public number below 64")
        return bits_of(_datum(held), start, width)

    def bitwise_and(self, a: Held, b: Held) -> Held:
        if isinstance(a, Pointer) and not a.argument and isinstance(b, int):
            # An address on the stack is rounded down: the mask is minus the alignment.
            return Pointer(None, a.offset - self.misalignment(a, WORD - b))
        a, b = _datum(a), _datum(b)
        if isinstance(a, int) and isinstance(b, int):
            return a & b
        if isinstance(b, int) and b & b + 1 == 0:
            return bits_of(a, 0, b.bit_length())
        if not _are_bits(a, b):
            raise NotProved("a routine masks only low bits")
        return conjunction(a, b)

    def bitwise_xor(self, a: Held, b: Held) -> Held:
        a, b = _datum(a), _datum(b)
        if isinstance(a, int) and isinstance(b, int):
            return a ^ b
        if not _are_bits(a, b):
            raise NotProved("a routine takes the exclusive or only of single bits")
        return exclusive_or(a, b)

    def equal(self, a: Held, b: Held) -> bool:
        if not isinstance(a, int) or not isinstance(b, int):
            raise NotProved("a routine compares only public counters")
        return a == b

    def misalignment(self, pointer: Pointer, alignment: int) -> int:
        """The remainder of an address on the stack, modulo the alignment."""
        if WIDEST_ALIGNMENT % alignment:
            raise NotProved(f"an address is aligned only to a power of two up to {WIDEST_ALIGNMENT}")
        self.alignment = max(self.alignment, alignment)
        return (self.entry + pointer.offset) % alignment

    def call(
        self, operation: str, callee: Promise, passed: Sequence[Held], stacked: int, line: int
    ) -> Held | None:
        """Holds a call to its callee's contract, and returns its result. `stacked` bytes lie on the stack."""
        kept_registers, kept_lanes = callee.kept_registers, callee.register_lanes
        # A contract may have a form for this call, such as one with its arrays' lengths filled in.
        callee = callee.for_call(passed) if callee.for_call else callee.as_called or callee
        call = TracedCall(operation, callee, [], line)
        spans: dict[SpecifiedArgument, Pointer] = {}
        for argument, held in zip(callee.passed, passed, strict=True):
            if not argument.parts:
                raise NotProved(f"it calls {operation}, whose array {argument.name} has no fixed length")
            if argument.size:
                spans[argument] = self._aligned(held, argument)
            if argument.role != "output":
                call.inputs += self.read(held, argument)
        self._check_overlaps(spans, stacked)
        # An output of a conditional move is one of two inputs, so it has the larger of their bounds.
        bounds = iter(max(bound_of(call.inputs[index]) for index in pair) for pair in callee.selects)
        result = None
        for argument in callee.arguments:
            for part in range(0 if argument.role == "input" else argument.parts):
                call.outputs.append(value := TracedValue(argument, part, next(bounds, argument.bound), call))
                if argument.size:
                    place = self.pointer(spans[argument], argument.offset_of(part))
                    self.areas.store(place, value, argument.size, argument.is_big_endian)
                else:
                    result = value
        # Values that stay in vector registers between calls are lost unless the callee promises to keep them.
        resident = [value.argument for value in self.in_registers]
        if any(own.registers > kept_registers or own.register_lanes > kept_lanes for own in resident):
            self.in_registers = []
        self.in_registers = [value for value in call.outputs if value.argument.registers] or self.in_registers
        self.calls.append(call)
        return result

    def _aligned(self, held: Held, argument: SpecifiedArgument) -> Pointer:
        pointer, wanted = self.pointer(held), argument.alignment
        if pointer.argument:
            is_aligned = pointer.argument.alignment % wanted == 0 and pointer.offset % wanted == 0
        else:
            is_aligned = self.misalignment(pointer, wanted) == 0
        if not is_aligned:
            raise NotProved(f"the address of {argument.name} is not shown to be aligned")
        return pointer

    def read(self, held: Held, argument: SpecifiedArgument) -> list[Datum]:
        """Loads the parts of an argument, and checks each against the argument's bound and layout."""
        parts: list[Datum] = []
        for part in range(argument.parts):
            if argument.size:
                place = self.pointer(held, argument.offset_of(part))
                parts.append(datum := _datum(self.areas.load(place, argument.size, argument.is_big_endian)))
            else:
                parts.append(datum := _datum(held))
            source = datum.value if isinstance(datum, Bits) else datum
            if bound_of(datum) > argument.bound:
                raise NotProved(f"{argument.name} may exceed its bound")
            if argument.is_integer and not (isinstance(source, TracedValue) and source.call is None):
                raise NotProved(f"{argument.name} is not an input of the routine")
            layout = source.argument.layout if isinstance(source, TracedValue) else None
            if layout is not argument.layout and layout != argument.layout:
                raise NotProved(f"{argument.name} is not in the layout that is asked for")
            if argument.layout:
                index = part % (argument.together or argument.parts)
                if not _is_part(datum, index, parts[part - index], argument):
                    raise NotProved(f"{argument.name} is not one whole object")
        if argument.registers and parts != self.in_registers:
            raise NotProved(f"the vector registers are not shown to hold {argument.name}")
        return parts

    def _check_overlaps(self, spans: dict[SpecifiedArgument, Pointer], stacked: int) -> None:
        """A callee is proved for an output that starts where an input does, or lies apart from every argument."""
        for output, start in spans.items():
            if output.role == "input":
                continue
            if start.argument is None and start.offset < self.areas.top + stacked:
                raise NotProved(f"{output.name} lies on the call's own arguments")
            for other, begin in spans.items():
                if other is output or not _may_share(start.argument, begin.argument):
                    continue
                distance = begin.offset - start.offset
                overlaps = -other.size * other.parts < distance < output.size * output.parts
                if overlaps and (distance or other.role != "input"):
                    raise NotProved(f"{output.name} may overlap {other.name} in the call")


def _is_part(datum: Datum, part: int, first: Datum, argument: SpecifiedArgument) -> bool:
    """Whether `datum` is this part of the object that starts with `first`. Parts in lanes may come from several."""
    if not isinstance(datum, TracedValue) or not isinstance(first, TracedValue):
        return False
    own = datum.argument
    if argument.is_in_lanes:
        return own.size == argument.size
    alike = (own.size, own.parts) == (argument.size, argument.together or argument.parts)
    return alike and (datum.part, datum.call, own) == (part, first.call, first.argument)


def _may_share(a: SpecifiedArgument | None, b: SpecifiedArgument | None) -> bool:
    """Two outputs of the routine are distinct objects."""
    return a is b or (a is not None and b is not None and "input" in (a.role, b.role))
