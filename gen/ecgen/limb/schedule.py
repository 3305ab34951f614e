"""Puts a kernel's operations in their final order: nothing dead, and no store before a read it could spoil.

A `load` only says where a word lies; it is read at each use. So a store to an output waits for the last use
of every input word at the same index, since the output may be the same object as that input.
"""

from collections import defaultdict
from collections.abc import Sequence

from ecgen.limb.core import opcodes
from ecgen.limb.core.ir import Op, Parameter, Value, Word, WordPlace


def named_value(word: Word) -> Word:
    """What a claim names for this word: the flag, if the word only holds one."""
    return word.flag or word if isinstance(word, Value) else word


def drop_dead_code(ops: Sequence[Op]) -> list[Op]:
    live: set[Word] = set()
    kept = []
    for op in reversed(ops):
        if not op.results or not live.isdisjoint(op.results):
            live.update(op.args)
            if op.claim and not op.claim.implicit:
                live.update(map(named_value, op.claim.words))
            kept.append(op)
    return kept[::-1]


def _is_in(place: WordPlace | None, *roles: str) -> bool:
    return place is not None and isinstance(place.area, Parameter) and place.area.role in (*roles, "both")


def _input_words(ops: Sequence[Op]) -> dict[Word, int]:
    return {
        op.results[0]: op.place.index
        for op in ops
        if op.code is opcodes.LOAD and op.place and _is_in(op.place, "input")
    }


def _copy_stored_inputs(ops: Sequence[Op]) -> list[Op]:
    """Separates reading an input word from storing it, so that the store can wait."""
    inputs = _input_words(ops)
    result = []
    for op in ops:
        if op.code is opcodes.STORE and op.args[0] in inputs and _is_in(op.place, "output"):
            copy = Value()
            result += [Op(opcodes.COPY, (copy,), op.args), Op(opcodes.STORE, (), (copy,), op.place)]
        else:
            result.append(op)
    return result


def place_stores(ops: Sequence[Op], early: bool) -> list[Op]:
    """With `early`, stores also move up, to just after their word is made, which frees its register."""
    ops = _copy_stored_inputs(ops)
    inputs = _input_words(ops)
    last_read: dict[int, int] = defaultdict(int)
    made: dict[Word, int] = {}
    last_call_on_inputs = 0
    for position, op in enumerate(ops):
        for word in op.results:
            made[word] = position
        for arg in op.args:
            if arg in inputs:
                last_read[inputs[arg]] = position
        if op.places and any(_is_in(place, "input") for place in op.places):
            last_call_on_inputs = position
    following: dict[int, list[Op]] = defaultdict(list)
    for position, op in enumerate(ops):
        if op.code is opcodes.STORE and op.place:
            ready = made.get(op.args[0], position) if early else position
            if _is_in(op.place, "output"):
                ready = max(ready, last_read[op.place.index], last_call_on_inputs)
            following[ready].append(op)
    result = []
    for position, op in enumerate(ops):
        if op.code is not opcodes.STORE:
            result.append(op)
        result += following.get(position, ())
    return result
