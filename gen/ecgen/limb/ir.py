"""The limb IR: straight-line SSA on 64-bit words, in which carry flags are values too.

| code            | results          | arguments                  |
|-----------------|------------------|----------------------------|
| add, adcx, adox | sum, carry       | a, b, carry or 0           |
| sub             | rest, borrow     | a, b, borrow or 0          |
| clear           | zero, CF, OF     |                            |
| mul, mulx       | high, low        | a, b                       |
| mac             | high, low        | a, b, c, d: a*b + c + d    |
| mullo           | low              | a, b                       |
| shl, shr, sar   | word             | a, count                   |
| and, or, xor    | word             | a, b                       |
| not, copy       | word             | a                          |
| neg             | word, a != 0     | a                          |
| test            | a & b != 0       | a, b                       |
| differs         | a != b           | a, b                       |
| mask            | -flag            | flag                       |
| bit             | flag             | flag, a zero               |
| select          | word             | flag, if clear, if set     |
| load; store     | word; none       | none; word (at `place`)    |
| call            |                  | (`callee` on `places`)     |
| pace            |                  | (an idle multiplication)   |
| note, claim     |                  | (comments)                 |
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal


@dataclass(eq=False, slots=True)
class Value:
    """A word or a flag. A word that holds a flag, or 1 minus it, remembers which: claims name the flag."""

    kind: Literal["word", "carry", "nonzero"] = "word"
    flag: "Value | None" = None
    inverted: bool = False
    mask: "Value | None" = None  # all ones where this word, being 0 or 1, is 1


Word = Value | int


@dataclass(frozen=True, eq=False)
class Parameter:
    """A pointer to `words` words, or, with no words, an integer passed by value."""

    name: str
    words: int
    role: Literal["input", "output", "both"]
    value: Value = field(default_factory=Value)


@dataclass(frozen=True, eq=False)
class Buffer:
    """Adjacent words in the frame, through which a value passes to or from a shared kernel."""

    name: str
    words: int


@dataclass(frozen=True)
class Place:
    area: Parameter | Buffer
    index: int = 0

    def __add__(self, words: int) -> "Place":
        return Place(self.area, self.index + words)


@dataclass(frozen=True)
class Claim:
    """A hint for the prover. It may give `name` to `words`; `text` is the statement, if there is one."""

    text: str
    name: str = ""
    words: tuple[Word, ...] = ()
    implicit: bool = False  # the prover knows these words by this name already: inputs and call results


@dataclass(slots=True)
class Op:
    code: str
    results: tuple[Value, ...] = ()
    args: tuple[Word, ...] = ()
    place: Place | None = None
    places: tuple[Place, ...] = ()
    text: str = ""  # a note, or a callee
    claim: Claim | None = None


@dataclass(frozen=True)
class Kernel:
    """A function. A shared kernel is called only by other kernels, which expect no register to survive."""

    name: str
    parameters: tuple[Parameter, ...]
    ops: tuple[Op, ...]
    summary: str
    bounds: tuple[tuple[str, int], ...] = ()  # of each output's value, then each input's
    shared: bool = False
    rows: int = 0  # that `Style.row_changes` can name


def count_multiplications(ops: Iterable[Op]) -> int:
    return sum(op.code in ("mul", "mulx", "mac", "mullo") for op in ops)


@dataclass(frozen=True)
class Style:
    """How words are multiplied. `mac` is for C, which has no flags."""

    multiplier: Literal["mulx", "mul", "mac"]
    product: Literal["rows", "comba"]
    # A row adds each high word to the next low word and that to the sum, or both of them to the sum.
    high_words: Literal["to-low", "to-sum"] = "to-low"
    row_end: Literal["adox", "adcx", "adc"] = "adox"  # the instruction that adds a row's last carry
    # On AMD Zen, a simple instruction that is sent to the multiplier's port stalls a stream of multiplications
    # for two or three cycles. Measurements show that adcx and adox mostly avoid that port where add and adc do
    # not, except where four of them meet at the end of a row; there, an idle multiplication keeps them apart.
    shortest_adcx_row: int = 3
    shortest_paced_row: int = 4
    pipeline: Literal["none", "one-ahead"] = "none"  # whether each mulx precedes the additions of the last
    in_rdx: Literal["second", "first"] = "second"  # the factor whose words are taken one for each row
    # Where the other factor lies. Zen passes a stored word to a plain load at once, but not to a multiplication.
    factors: Literal["memory", "registers"] = "memory"
    multiples: Literal["apart", "one-row"] = "apart"  # whether a + k b makes k b first, as a fold does
    montgomery: Literal["separate", "interleaved"] = "separate"  # the rows of a product and of its reduction
    stores: Literal["early", "late"] = "early"  # as soon as a word is made, or when its step is done
    # Each is a row's number, one of ROW_CHOICES, and its value there.
    row_changes: tuple[tuple[int, str, Any], ...] = ()

    def of_row(self, number: int) -> "Style":
        changes = {name: value for row, name, value in self.row_changes if row == number}
        return replace(self, **changes) if changes else self


ROW_CHOICES = ("high_words", "row_end", "shortest_adcx_row", "shortest_paced_row", "pipeline")
