"""The size of a processor's vectors."""

from dataclasses import dataclass


@dataclass(frozen=True)
class VectorShape:
    lanes: int  # how many 64-bit parts a vector has
    digit_bits: int  # the multiplier reads this many low bits of each factor, and ignores the rest
    merges: bool = True  # whether one operation picks from two vectors' bits or lanes, as a third says

    @property
    def bytes(self) -> int:
        return 8 * self.lanes
