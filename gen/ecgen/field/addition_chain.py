"""Short addition chains for a fixed exponent.

The exponent is cut into the fewest words of a dictionary. The dictionary holds the small odd numbers of a
window, and the runs of ones that building the leading run passes through, which suits exponents near 2^m.
"""

import re
from dataclasses import dataclass

from ecgen.graphs import reachable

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
    """The numbers of multiplications and of squarings that the chain takes."""
    return sum(link.factor > 0 for link in links), sum(link.squarings for link in links)


def addition_chain(exponent: int) -> list[Link]:
    """The links that lead from the power 1 to this one, in order. The exponent 1 needs none."""
    chains = [
        _chain(exponent, window, runs) for window in range(1, _WIDEST_WINDOW + 1) for runs in (True, False)
    ]
    return min(chains, key=lambda links: sum(chain_cost(links)))


def _dictionary(digits: str, window: int, runs: bool) -> dict[int, Link]:
    """The link that makes each word. With `runs`, the exponent's leading ones are built by doubling their count."""
    links = {2: Link(1, 1, 0)} | {odd: Link(odd - 2, 0, 2) for odd in range(3, 1 << window, 2)}
    leading = len(re.split("0", digits, maxsplit=1)[0]) if runs else 1
    ones = 1
    for bit in f"{leading:b}"[1:]:
        for added in (ones, 1) if bit == "1" else (ones,):
            link = Link((1 << ones) - 1, added, (1 << added) - 1)
            links.setdefault(link.exponent, link)
            ones += added
    return links


def _chain(exponent: int, window: int, runs: bool) -> list[Link]:
    """One chain, from a dictionary of the odd numbers of `window` bits and, with `runs`, of runs of ones."""
    digits = f"{exponent:b}"
    links = _dictionary(digits, window, runs)
    words = {f"{value:b}" for value in (1, *links) if value % 2}
    lengths = sorted(set(map(len, words)), reverse=True)

    def words_at(start: int) -> list[str]:
        """The longest first. Every word starts with 1, so a 0 stands alone."""
        pieces = (digits[start : start + length] for length in lengths if start + length <= len(digits))
        return [piece for piece in pieces if piece in words] if digits[start] == "1" else ["0"]

    # From the last digit backwards: the fewest words that cover digits[start:], and the first of them.
    fewest = [0] * (len(digits) + 1)
    best = [""] * len(digits)
    for start in range(len(digits) - 1, -1, -1):
        best[start] = min(words_at(start), key=lambda word: fewest[start + len(word)])
        fewest[start] = fewest[start + len(best[start])] + (best[start] != "0")
    position = done = len(words_at(0)[0])
    while position < len(digits):
        word = best[position]
        position += len(word)
        if word != "0" or position == len(digits):
            link = Link(int(digits[:done], 2), position - done, int(word, 2))
            links.setdefault(link.exponent, link)
            done = position
    needed = reachable(
        [exponent], lambda power: (links[power].base, links[power].factor) if power in links else ()
    )
    return [links[value] for value in sorted(needed) if value in links]
