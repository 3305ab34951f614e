"""Short addition chains for a fixed exponent.

The exponent is cut into the fewest words of a dictionary. The dictionary holds the small odd numbers of a
window, and the runs of ones that building the leading run passes through, which suits exponents near 2^m.
"""

import re
from dataclasses import dataclass

_WIDEST_WINDOW = 6


@dataclass(frozen=True)
class Link:
    """Raises the power `base` to 2^squarings, then multiplies by the power `factor`, unless that is 0."""

    base: int
    squarings: int
    factor: int

    @property
    def exponent(self) -> int:
        return (self.base << self.squarings) + self.factor


def chain_cost(links: list[Link]) -> tuple[int, int]:
    """Multiplications and squarings."""
    return sum(link.factor > 0 for link in links), sum(link.squarings for link in links)


def addition_chain(exponent: int) -> list[Link]:
    """Links in order, from the power 1. The last one gives the exponent; 1 needs none."""
    chains = [
        _chain(exponent, window, runs) for window in range(1, _WIDEST_WINDOW + 1) for runs in (True, False)
    ]
    return min(chains, key=lambda links: sum(chain_cost(links)))


def _dictionary(digits: str, window: int, runs: bool) -> dict[int, Link]:
    links = {2: Link(1, 1, 0)} | {odd: Link(odd - 2, 0, 2) for odd in range(3, 1 << window, 2)}
    leading = len(re.split("0", digits, maxsplit=1)[0]) if runs else 1
    ones = 1
    for bit in f"{leading:b}"[1:]:
        for added in (ones, 1)[: 1 + int(bit)]:
            link = Link((1 << ones) - 1, added, (1 << added) - 1)
            links.setdefault(link.exponent, link)
            ones += added
    return links


def _chain(exponent: int, window: int, runs: bool) -> list[Link]:
    digits = f"{exponent:b}"
    links = _dictionary(digits, window, runs)
    words = sorted((f"{value:b}" for value in (1, *links) if value % 2), key=len, reverse=True)
    fewest = [0] * (len(digits) + 1)
    best = [""] * len(digits)
    for start in range(len(digits) - 1, -1, -1):
        fitting = [word for word in words if digits.startswith(word, start)] or ["0"]
        best[start] = min(fitting, key=lambda word: fewest[start + len(word)])
        fewest[start] = fewest[start + len(best[start])] + (best[start] != "0")
    position = done = len(next(word for word in words if digits.startswith(word)))
    while position < len(digits):
        word = best[position]
        position += len(word)
        if word != "0" or position == len(digits):
            link = Link(int(digits[:done], 2), position - done, int(word, 2))
            links.setdefault(link.exponent, link)
            done = position
    needed = {exponent}
    for value in sorted(links, reverse=True):
        if value in needed:
            needed |= {links[value].base, links[value].factor}
    return [links[value] for value in sorted(needed) if value in links]
