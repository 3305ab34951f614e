"""Puts a kernel's long constants in a table. One `ldp` reads two, where each would take three or four moves."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from ecgen.limb.core import opcodes
from ecgen.limb.core.ir import Op, Parameter, Value, Word, WordPlace
from ecgen.targets.aarch64.instructions import instruction
from ecgen.targets.aarch64.operands import ZERO, TableOperand, load_constant

_MOST_MOVES = 2


@lru_cache(maxsize=1024)
def _is_long(word: int) -> bool:
    return len(load_constant(ZERO, word)) > _MOST_MOVES


def with_tables(ops: Sequence[Op]) -> list[Op]:
    """No register outlasts a call, so the operations between two calls have a table of their own."""
    cuts = [0, *(index for index, op in enumerate(ops) if op.code is opcodes.CALL), len(ops)]
    return [op for start, end in pairwise(cuts) for op in _with_table(ops[start:end])]


def _with_table(ops: Sequence[Op]) -> Iterator[Op]:
    words = tuple(dict.fromkeys(x for op in ops for x in op.args if isinstance(x, int) and _is_long(x)))
    if len(words) < 2:
        yield from ops
        return
    table, page = Parameter("constants", len(words), "input"), Value()
    loaded: dict[Word, Value] = {word: Value() for word in words}
    opening = [
        instruction("adrp", (page,), (), (TableOperand(words, is_page=True),)),
        instruction("add", (table.value,), (page,), (TableOperand(words, is_page=False),)),
        *(Op(opcodes.LOAD, (loaded[word],), place=WordPlace(table, i)) for i, word in enumerate(words)),
    ]
    for op in ops:
        if loaded.keys().isdisjoint(op.args):
            yield op
        else:
            yield from (*opening, replace(op, args=tuple(loaded.get(x, x) for x in op.args)))
            opening = []
