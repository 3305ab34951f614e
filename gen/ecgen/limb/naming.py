"""Turns a kernel's claims into text. A *claim* is a hint for the prover, printed as a comment in the assembly.

A claim may name a number of several words. Each word is tagged after the first claim that holds it: `t_2.3` is word 3
of the number `t_2`. In a list of words, `t.0..3` is a run of four, and `!c.0` is 1 minus the flag `c.0`.
"""

from collections.abc import Sequence

from ecgen.limb.core.ir import Claim, Op, Value, Word
from ecgen.limb.schedule import named_value

Tags = dict[Word, tuple[str, int]]


def tag_words(ops: Sequence[Op]) -> Tags:
    tags: Tags = {}
    for claim in (op.claim for op in ops if op.claim):
        for index, word in enumerate(claim.words):
            if isinstance(word, Value):
                tags.setdefault(named_value(word), (claim.name, index))
    return tags


def claim_lines(claim: Claim, tags: Tags) -> list[str]:
    lines = [claim.text] if claim.text else []
    if claim.name and not claim.implicit:  # the prover already knows an implicit name, such as an input's
        words = _word_list(claim.words, tags)
        # `let t = t.0..3` only repeats the tags, so it is left out where the claim has a statement.
        if words != _word_list_of(claim.name, len(claim.words)) or not lines:
            lines.insert(0, f"{claim.keyword} {claim.name} = {words}")
    return lines


def _word_list_of(name: str, count: int) -> str:
    return f"{name}.0" if count == 1 else f"{name}.0..{count - 1}"


def _word_list(words: Sequence[Word], tags: Tags) -> str:
    items: list[str] = []
    run_start, previous = 0, None
    for word in words:
        if isinstance(word, int):
            items.append(hex(word) if word > 9 else str(word))
            previous = None
            continue
        name, index = tags[named_value(word)]
        if previous == (name, index - 1) and not word.inverted:
            items[-1] = f"{name}.{run_start}..{index}"
        else:
            items.append(f"{'!' if word.inverted else ''}{name}.{index}")
            run_start = index
        previous = None if word.inverted else (name, index)
    return " ".join(items) or "0"
