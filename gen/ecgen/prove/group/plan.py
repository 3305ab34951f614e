"""How the manifest says that scalars are multiplied. These are hints: a wrong one can only make a proof fail."""

from dataclasses import dataclass

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import Json

_MOST_BITS = 1 << 14


@dataclass(frozen=True)
class DigitPlan:
    """How a recoded scalar's bits form digits. Digit n has the bits first + n step + m spacing, for m < `width`."""

    width: int
    count: int
    first: int
    step: int
    spacing: int

    def __post_init__(self) -> None:
        if not (2 <= self.width <= 8 and 0 < self.length <= _MOST_BITS):
            raise NotProved("the manifest's window or comb has an impossible size")

    @classmethod
    def of_window(cls, window: Json) -> "DigitPlan":
        return cls(window["width"], window["digits"], 0, window["width"], 1)

    @classmethod
    def of_comb(cls, comb: Json) -> "DigitPlan":
        """The bits stand in `teeth` rows, and a digit is a column. The highest column comes first."""
        columns = comb["additions"] + 1
        return cls(comb["teeth"], columns, columns - 1, -1, columns)

    @property
    def length(self) -> int:
        return self.width * self.count

    def positions(self, digit: int) -> list[int]:
        return [self.first + digit * self.step + m * self.spacing for m in range(self.width)]


def comb_multipliers(comb: Json) -> tuple[int, ...]:
    """What the generator is multiplied by in each entry, table after table.

    Entry u of table j has 2^(j rounds) times the sum of +-2^(m columns), with + in the top row and where u has bit m.
    """
    digits, rounds = DigitPlan.of_comb(comb), comb["doublings"] + 1
    if not comb.get("is_signed") or not 0 < comb["tables"] * rounds <= 2 * digits.count:
        raise NotProved("the manifest's comb is not one that a routine reads")
    entries = 1 << digits.width - 1
    return tuple(
        sum((2 * (index >> m & 1) - 1) << table * rounds + m * digits.count for m in range(digits.width))
        for table in range(comb["tables"])
        for index in range(entries, 2 * entries)
    )
