"""Kernels that move words under a secret condition. They stay in assembly, where no compiler adds a branch."""

from ecgen.limb.core import opcodes
from ecgen.limb.core.builder import Builder, Style
from ecgen.limb.core.ir import Kernel, Parameter, WordPlace
from ecgen.limb.lower_step import any_bit_set

_WORDS_PER_PASS = 6  # as many as need no saved register


def conditional_move(name: str, style: Style, words: int, swap: bool) -> Kernel:
    first = Parameter("a" if swap else "r", words, "both")
    second = Parameter("b", words, "both") if swap else Parameter("a", words, "input")
    flag = Parameter("flag", 0, "input")
    build = Builder(style, 0)
    acts = any_bit_set(build, [flag.value])
    for index in range(words):
        x, y = build.load(WordPlace(first, index)), build.load(WordPlace(second, index))
        build.store(WordPlace(first, index), build.word(opcodes.SELECT, acts, x, y))
        if swap:
            build.store(WordPlace(second, index), build.word(opcodes.SELECT, acts, y, x))
    summary = "a and b are exchanged if flag is not 0" if swap else "r = a if flag is not 0"
    return Kernel(name, (first, second, flag), tuple(build.ops), summary)


def table_scan(name: str, style: Style, entries: int, words: int) -> Kernel:
    """Reads every entry, whatever the index. An index past the end gives entry 0."""
    result, table = Parameter("r", words, "output"), Parameter("table", entries * words, "input")
    index = Parameter("index", 0, "input")
    build = Builder(style, 0)
    for first in range(0, words, _WORDS_PER_PASS):
        columns = range(first, min(words, first + _WORDS_PER_PASS))
        build.note(f"words {first} to {columns[-1]}")
        chosen = [build.load(WordPlace(table, column)) for column in columns]
        for entry in range(1, entries):
            passed = build.word(opcodes.DIFFERS, index.value, entry)
            offered = [build.load(WordPlace(table, entry * words + column)) for column in columns]
            chosen = [build.word(opcodes.SELECT, passed, *pair) for pair in zip(offered, chosen, strict=True)]
        for column, word in zip(columns, chosen, strict=True):
            build.store(WordPlace(result, column), word)
    summary = f"r = table[index], of {entries} entries of {words} words"
    return Kernel(name, (result, table, index), tuple(build.ops), summary)
