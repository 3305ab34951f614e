"""C. The helpers that it calls are in templates/common/words.c.jinja; `barrier` hides a word from the optimiser."""

from collections.abc import Sequence

from ecgen.limb.core import opcodes
from ecgen.limb.core.opcodes import Opcode
from ecgen.targets.c.style import MULTIPLY_ADD
from ecgen.targets.source.language import COMMON_EXPRESSIONS, WITH_CARRY, Language, Span, Storage

_EXPRESSIONS = COMMON_EXPRESSIONS | {
    opcodes.ADD: "{} + {} + {}",
    opcodes.SUBTRACT: "{} - {} - {}",
    MULTIPLY_ADD: "{} * {} + {} + {}",
    opcodes.MULTIPLY_LOW: "{} * {}",
    opcodes.SHIFT_SIGNED: "shift_signed({}, {})",
    opcodes.NOT: "~{}",
    opcodes.NEGATE: "barrier(0 - {})",
    opcodes.MASK: "mask_of({})",
    opcodes.DIFFERS: "is_nonzero({} ^ {})",
    opcodes.SELECT: "select_word({}, {}, {})",
}
_OPERATORS = {"Xor": "({} ^ {})", "And": "({} & {})"}


class _C(Language):
    indent = "    "
    comment = "/* {} */"
    statement = "{};"
    literal = typed_literal = "UINT64_C({:#x})"
    definition = "uint64_t {name} = {value}"
    declaration = "{type}{name}{length}"
    parameter = "{type}{name}"
    unused_parameter = "(void){};"

    expressions = _EXPRESSIONS
    longest_nested = 44
    hidden_bit = "barrier({})"
    hidden_carry = "CHAINED({})"

    counted_loop = "for (long {i} = {start}; {i} != {stop}; {i} += {step}) {{"
    countdown_loop = "for (uint64_t {i} = {count}; {i} != 0; {i}{fall}) {{"
    branch = "if ({}) {{"
    while_loop = "while ({}) {{"
    same_array = "{} == {}"
    drop_items = "{name} += {length}"
    take_tail = "{count} = take_tail({target}, {length}, {source}, (size_t){count})"
    counter_as_word = "(uint64_t)({index})"
    byte_as_word = "{}"
    bit = "bits_of_uint{bits}({array}, {position}, {mask})"
    operators = _OPERATORS

    def type_of(self, storage: Storage) -> str:
        item = f"uint{8 * storage.unit}_t "
        if storage.is_parameter and storage.length:
            return f"{item}*" if storage.is_written else f"const {item}*"
        return item

    def head(self, name: str, summary: str, parameters: str, returns: bool, may_inline: bool) -> str:
        attribute = "" if may_inline else "NOT_INLINED\n"
        return (
            f"/* {summary} */\n{attribute}static {'uint64_t' if returns else 'void'} {name}({parameters})\n"
        )

    def address(self, array: Storage, index: str, wanted_type: str = "") -> str:
        return array.name if index == "0" else f"&{array.name}[{index}]"

    def copy(self, target: Span, source: Span) -> str:
        to, origin = (self.address(span.array, span.start) for span in (target, source))
        if target.array.unit == source.array.unit:
            return f"for (size_t j = 0; j < {target.length}; j++) ({to})[j] = ({origin})[j]"
        if target.array.unit == 8:
            return f"words_from_bytes({to}, {target.length}, {origin}, {source.length})"
        return f"words_to_bytes({to}, {target.length}, {origin})"

    def reversed_copy(self, target: Span, source: Span) -> str:
        to, origin = (self.address(span.array, span.start) for span in (target, source))
        return f"for (size_t j = 0; j < {target.length}; j++) ({to})[j] = ({origin})[{source.length - 1} - j]"

    def statements(self, code: Opcode, word: str | None, carry: str | None, args: Sequence[str]) -> list[str]:
        assert carry
        if code is opcodes.NEGATE:
            negated = [self.define(word, _EXPRESSIONS[code].format(*args))] if word else []
            return [*negated, self.define(carry, f"is_nonzero({args[0]})")]
        call = f"{WITH_CARRY[code]}(&{carry}, {', '.join(args)})"
        return [f"uint64_t {carry}; {self.define(word, call) if word else f'(void){call};'}"]


C = _C()
