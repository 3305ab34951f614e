"""Moves what exceeds a limb's width to the limbs above it."""

from collections import defaultdict
from collections.abc import Sequence

from ecgen.lanes.limbs import Limb, Unfit, add, low_bits, multiple, right
from ecgen.lanes.short.radix import Radix

MOST_ROUNDS = 3


class Carries:
    """Carries among limbs that are not negative.

    `send` cuts a limb's carry off, and `receive` adds those that wait for a limb. As a carry is added only when its
    limb is next needed, several chains of carries can run side by side.
    """

    def __init__(self, radix: Radix, limbs: Sequence[Limb] = ()) -> None:
        self.radix, self.limbs = radix, dict(enumerate(limbs))
        self.waiting: dict[int, list[tuple[Limb, int]]] = defaultdict(list)

    def receive(self, k: int) -> Limb:
        for carry, factor in self.waiting.pop(k, []):
            self.limbs[k] = add(self.limbs[k], multiple(carry, factor))
        return self.limbs[k]

    def send(self, k: int) -> None:
        limb, width = self.limbs[k], self.radix.widths[k]
        carry, self.limbs[k] = right(limb, width), low_bits(limb, width)
        if carry.range.high:
            for target, factor in self.radix.onto(k).items():
                self.waiting[target].append((carry, factor))

    def pass_on(self, k: int) -> None:
        self.receive(k)
        self.send(k)

    def _high(self, k: int) -> int:
        return self.limbs[k].range.high + sum(x.range.high * factor for x, factor in self.waiting.get(k, []))

    def finish(self, limits: Sequence[int]) -> list[Limb]:
        """Carries on until no limb can exceed its limit."""
        for _ in range(MOST_ROUNDS * len(limits)):
            over = next((k for k, limit in enumerate(limits) if self._high(k) > limit), None)
            if over is None:
                return [self.receive(k) for k in range(len(limits))]
            self.pass_on(over)
        raise Unfit("the carries do not die down")
