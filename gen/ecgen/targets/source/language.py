"""What the printers need to know about a language, and the parameters and results that they share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ecgen.limb.core import opcodes
from ecgen.limb.core.opcodes import Opcode
from ecgen.targets.c.style import MULTIPLY_ADD

# The expressions that every language spells alike.
COMMON_EXPRESSIONS = {
    opcodes.SHIFT_LEFT: "{} << {}",
    opcodes.SHIFT_RIGHT: "{} >> {}",
    opcodes.AND: "{} & {}",
    opcodes.OR: "{} | {}",
    opcodes.XOR: "{} ^ {}",
    opcodes.COPY: "{}",
    opcodes.BIT: "{}",
}
# The helpers of C and of Rust that give a carry or a high word too.
WITH_CARRY = {opcodes.ADD: "add_carry", opcodes.SUBTRACT: "sub_borrow", MULTIPLY_ADD: "multiply_add"}


@dataclass(frozen=True)
class Storage:
    """A parameter or local variable: one word, or an array of `length` items of `unit` bytes."""

    name: str
    length: int = 0
    unit: int = 8
    is_parameter: bool = False  # an array is then passed by its address
    is_written: bool = True
    is_counted: bool = False  # whether its length is multiplied by a count that comes at run time

    @property
    def words(self) -> int:
        return -(-self.length * self.unit // 8) if self.length else 1


class Span(NamedTuple):
    """`length` items of an array, from the printed index `start` on."""

    array: Storage
    start: str
    length: int


class SourceCallee(NamedTuple):
    """A function to call. Its parameters' types are needed only by a language whose pointers carry a length."""

    name: str
    types: Sequence[str] = ()

    def type_at(self, position: int) -> str:
        return self.types[position] if self.types else ""


Callees = Callable[[str], SourceCallee]  # takes the name by which a kernel or routine calls it


class Language(ABC):
    """Each string is a template for `str.format`. A `statement` is given without its ending."""

    indent: str
    comment: str
    statement: str
    literal: str  # of a word
    typed_literal: str  # the same as a left operand, which decides the type of the arithmetic
    definition: str  # of the word {name}, which then never changes, as {value}
    declaration: str  # of the variable {name}, with a {type}; {length} is [n] for an array
    unused_parameter: str = ""  # a statement that silences the compiler's warning about it
    parameter: str  # in a function's head, with {name} and {type}

    # The word operations of kernels. An expression gives an operation's only result that is used.
    expressions: Mapping[Opcode, str]
    longest_nested: int = 0  # the most characters of an expression that may stand within another
    # Expressions that hide from the optimiser that a word is 0 or 1, so that it cannot branch on it. The second is
    # for a carry that is only added. Both are empty if the compiler makes no such branches.
    hidden_bit: str = ""
    hidden_carry: str = ""

    # The parts of routines. A loop's template is its first line.
    counted_loop: str  # the counter {i} runs from {start} by {step} until it is {stop}
    # {i} runs down to 0 from a {count} that comes at run time; {fall} is `--` or a subtraction.
    countdown_loop: str
    branch: str  # on a condition
    while_loop: str
    same_array: str  # the condition that two counted arrays (see `Storage`) start at one address
    drop_items: str  # a statement that makes the counted array {name} start {length} words or bytes later
    take_tail: str  # a statement for `TakeTail` of routine/ir.py; the {target} has {length} words
    # Where an address cannot be indexed: a statement that makes the array {name} of the parameter {name}_start.
    counted_array: str = ""
    in_index: Mapping[int, str | None] = {}  # a table for `str.translate`, which respaces an index
    counter_as_word: str  # makes a word of an {index}, which is also given as its {terms} and its {constant}
    byte_as_word: str
    # The bits of the {array} from a {position} on, under a {mask}.
    bit: str  # an item has {bits} bits, and {items} is "Bytes" or "Words"
    operators: Mapping[str, str]  # by the name of their class in routine/ir.py

    @abstractmethod
    def type_of(self, storage: Storage) -> str: ...

    @abstractmethod
    def head(self, name: str, summary: str, parameters: str, returns: bool, may_inline: bool) -> str:
        """A function's text up to its opening brace. If it `returns`, that is a word."""

    # A language has the next three only if its kernels make calls, or if it prints routines.
    def address(self, array: Storage, index: str, wanted_type: str) -> str:
        """An argument that points into an array."""
        raise NotImplementedError

    def copy(self, target: Span, source: Span) -> str:
        """A statement. Between words and bytes the order is little-endian, and missing bytes are 0."""
        raise NotImplementedError

    def reversed_copy(self, target: Span, source: Span) -> str:
        """A statement that copies bytes, the last first."""
        raise NotImplementedError

    @abstractmethod
    def statements(self, code: Opcode, word: str | None, carry: str | None, args: Sequence[str]) -> list[str]:
        """Lines for an operation that has no expression, or whose `carry` (or high word) is used.

        A result that is not used has None for its name.
        """

    def declare(self, storage: Storage) -> str:
        length = f"[{storage.length}]" if storage.length else ""
        text = self.declaration.format(name=storage.name, type=self.type_of(storage), length=length)
        return self.statement.format(text)

    def define(self, name: str, value: str) -> str:
        return self.statement.format(self.definition.format(name=name, value=value))
