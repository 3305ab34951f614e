"""Go, spaced as gofmt has it. The helpers that it calls are in templates/go/words.go.jinja.

Go inlines little into a long function, so kernels call only the intrinsics of math/bits, which take constant time.
"""

from collections.abc import Sequence

from ecgen.limb.core import opcodes
from ecgen.limb.core.opcodes import Opcode
from ecgen.targets.c.style import MULTIPLY_ADD
from ecgen.targets.source.language import COMMON_EXPRESSIONS, Language, Span, Storage

_EXPRESSIONS = COMMON_EXPRESSIONS | {
    opcodes.MULTIPLY_LOW: "{} * {}",
    opcodes.SHIFT_SIGNED: "uint64(int64({}) >> {})",
    opcodes.NOT: "^{}",
    opcodes.MASK: "-{}",
    opcodes.SELECT: "{1} ^ -{0}&({1}^{2})",
}
_STATEMENTS = {
    opcodes.ADD: "{word}, {carry} := bits.Add64({}, {}, {})",
    opcodes.SUBTRACT: "{word}, {carry} := bits.Sub64({}, {}, {})",
    opcodes.NEGATE: "{word}, {carry} := bits.Sub64(0, {}, 0)",
    opcodes.DIFFERS: "_, {word} := bits.Sub64(0, {}^{}, 0)",
}
_OPERATORS = {"Xor": "xor({}, {})", "And": "and({}, {})"}  # calls, as gofmt spaces an operator by its depth
_COPIES = {(1, 1): "copy", (8, 8): "copy", (8, 1): "wordsFromBytes", (1, 8): "bytesFromWords"}


class _Go(Language):
    indent = "\t"
    comment = "// {}"
    statement = "{}"
    literal = "{:#x}"
    typed_literal = "word({:#x})"  # a call, as Go refuses a constant expression that overflows
    definition = "{name} := {value}"
    declaration = "var {name} {type}"
    parameter = "{name} {type}"

    expressions = _EXPRESSIONS

    counted_loop = "for {i} := {start}; {i} != {stop}; {i} += {step} {{"
    countdown_loop = "for {i} := {count}; {i} != 0; {i}{fall} {{"
    branch = "if {} {{"
    while_loop = "for {} {{"
    same_array = "{}_start == {}_start"
    drop_items = "{name} = {name}[{length}:]"
    take_tail = "{count} = takeTail({target}[:], {source})"
    counted_array = "{name} := unsafe.Slice({name}_start, {length})"
    in_index = str.maketrans({" ": None})
    counter_as_word = "sum({terms}, {constant})"
    byte_as_word = "uint64({})"
    bit = "bitsOf{items}({array}[:], {position}, {mask})"
    operators = _OPERATORS

    def type_of(self, storage: Storage) -> str:
        if not storage.length:
            return "uint64"
        item = "byte" if storage.unit == 1 else "uint64"
        array = item if storage.is_counted else f"[{storage.length}]{item}"
        return f"*{array}" if storage.is_parameter else array

    def head(self, name: str, summary: str, parameters: str, returns: bool, may_inline: bool) -> str:
        return f"// {name}: {summary}\nfunc {name}({parameters}) {'uint64 ' if returns else ''}"

    def address(self, array: Storage, index: str, wanted_type: str) -> str:
        if wanted_type == "*uint64":  # the start of a counted array
            return f"&{array.name}[{index}]"
        if index == "0" and self.type_of(array).lstrip("*") == wanted_type[1:]:
            return array.name if array.is_parameter else f"&{array.name}"
        return f"({wanted_type})({array.name}[{index.removeprefix('0')}:])"

    def copy(self, target: Span, source: Span) -> str:
        return f"{_COPIES[target.array.unit, source.array.unit]}({_slice(target)}, {_slice(source)})"

    def reversed_copy(self, target: Span, source: Span) -> str:
        return f"copyReversed({_slice(target)}, {_slice(source)})"

    def statements(self, code: Opcode, word: str | None, carry: str | None, args: Sequence[str]) -> list[str]:
        if code is not MULTIPLY_ADD:
            return [_STATEMENTS[code].format(*args, word=word or "_", carry=carry or "_")]
        a, b, *addends = args
        if carry is None:
            return [f"{word}, _ := bits.Add64(word({a})*{b}, {addends[0]}, 0)", f"{word} += {addends[1]}"]
        addends = [addend for addend in addends if addend != "0"]
        low = word or (f"{carry}_low" if addends else "_")
        lines = [f"{carry}, {low} := bits.Mul64({a}, {b})"]
        for index, addend in enumerate(addends):
            lines += [
                f"{low}, {low}_carry{index} := bits.Add64({low}, {addend}, 0)",
                f"{carry}, _ = bits.Add64({carry}, 0, {low}_carry{index})",
            ]
        return lines


def _slice(span: Span) -> str:
    return f"{span.array.name}{'' if span.start == '0' else f'[{span.start}:]'}[:{span.length}]"


GO = _Go()
