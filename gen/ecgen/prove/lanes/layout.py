"""Where the short limbs of each value lie in an argument, and their ranges."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import Json
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.words import WORD


class LimbPlace(NamedTuple):
    word: int
    half: int | None  # which 32 bits of the word; none for all of it
    shift: int  # the limb's weight is 2^shift
    low: int
    high: int


class LimbSum(NamedTuple):
    """The weighted sum of some limbs, which is congruent to one of the argument's values times 2^shift."""

    value: int | None  # its index among those values; with none, the limbs are 0
    limbs: tuple[LimbPlace, ...]
    shift: int = 0
    is_tabled: bool = False  # whether it is a row of a table of the value's multiples


class LimbLayout(ABC):
    """How an argument holds limbs. The manifest's is only a hint, as each kernel is proved to keep, make or undo it."""

    sums: tuple[LimbSum, ...]
    words: int  # that the kernels use; any of them that is no limb may hold anything

    @abstractmethod
    def values(self, residues: Residues, stored: list[Residue]) -> list[Residue]:
        """What the limbs stand for, given the parts of the elements as they would be stored."""

    def __post_init__(self) -> None:
        """A subclass is a dataclass, so none is made without this check."""
        limbs = [limb for own in self.sums for limb in own.limbs]
        if len({limb[:2] for limb in limbs}) < len(limbs) or not all(0 <= x.word < self.words for x in limbs):
            raise NotProved("the limbs that the manifest describes do not fit side by side")
        for limb in limbs:
            size = WORD if limb.half is None else 1 << 32
            least, most = (-size // 2, size // 2) if limb.low < 0 else (0, size)
            if not least <= limb.low <= 0 <= limb.high < most:
                raise NotProved("a range in the manifest does not fit its limb")


def sums_of(argument: SpecifiedArgument) -> Sequence[LimbSum]:
    if isinstance(argument.layout, LimbLayout):
        return argument.layout.sums
    highs = [min(WORD - 1, argument.bound >> 64 * i) for i in range(argument.words)]
    return [
        LimbSum(
            part, tuple(LimbPlace(part * argument.words + i, None, 64 * i, 0, x) for i, x in enumerate(highs))
        )
        for part in range(argument.parts)
    ]


def bundle_sum(value: int, form: Json, ranges: Sequence[Sequence[str]], word: int, lanes: int) -> LimbSum:
    """A value's limbs in a *bundle*, a run of vectors. The first is `word`, and the rest follow in the same lane.

    If the form `is_packed`, each lane has two limbs. If it `is_paired`, the upper limbs lie in the next lane.
    """
    width, limbs = form["width"], []
    for side in range(2 if form.get("is_paired") else 1):
        for k, (low, high) in enumerate(ranges):
            vector, half = divmod(k, 2) if form.get("is_packed") else (k, None)
            place = word + lanes * vector + side
            limbs.append(LimbPlace(place, half, width * (side * len(ranges) + k), int(low, 0), int(high, 0)))
    return LimbSum(value, tuple(limbs))


def table_sums(value: int, form: Json, start: int, lanes: int) -> list[LimbSum]:
    """Row i of the table is the value times 2^(i width). Its limb k is lane k // stride of its vector k % stride."""
    width, stride = form["width"], form["table"]["stride"]
    highs, sums = [int(high, 0) for high in form["table"]["limits"]], []
    for row in range(len(highs)):
        words = [start + lanes * (row * stride + k % stride) + k // stride for k in range(lanes * stride)]
        limbs = [
            LimbPlace(word, None, width * k, 0, highs[k] if k < len(highs) else 0)
            for k, word in enumerate(words)
        ]
        sums.append(LimbSum(value, tuple(limbs[: len(highs)]), width * row, is_tabled=True))
        sums.append(LimbSum(None, tuple(limbs[len(highs) :])))
    return sums
