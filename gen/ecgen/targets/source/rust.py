"""Rust, for the short kernels that a crate inlines. The helpers that it calls are in templates/rust/inlined.rs.jinja.

Such a kernel calls nothing and is no routine, so this table has only the entries for word operations.
"""

from collections.abc import Sequence

from ecgen.limb.core import opcodes
from ecgen.limb.core.opcodes import Opcode
from ecgen.targets.c.style import MULTIPLY_ADD
from ecgen.targets.source.language import COMMON_EXPRESSIONS, WITH_CARRY, Language, Storage

_EXPRESSIONS = COMMON_EXPRESSIONS | {
    opcodes.ADD: "add_carry({}, {}, {}).0",
    opcodes.SUBTRACT: "sub_borrow({}, {}, {}).0",
    MULTIPLY_ADD: "multiply_add({}, {}, {}, {}).0",
    opcodes.MULTIPLY_LOW: "u64::wrapping_mul({}, {})",
    opcodes.SHIFT_SIGNED: "barrier(({} as i64 >> {}) as u64)",
    opcodes.NOT: "!{}",
    opcodes.NEGATE: "negate({}).0",
    opcodes.MASK: "mask_of({})",
    opcodes.DIFFERS: "negate({} ^ {}).1",
    opcodes.SELECT: "select_word({}, {}, {})",
}
_WITH_CARRY = WITH_CARRY | {opcodes.NEGATE: "negate"}


class _Rust(Language):
    indent = "    "
    comment = "// {}"
    statement = "{};"
    literal = "{:#x}"
    typed_literal = "{:#x}_u64"
    definition = "let {name} = {value}"
    declaration = "let mut {name}: {type} = Default::default()"
    parameter = "{name}: {type}"

    expressions = _EXPRESSIONS
    hidden_bit = "barrier({})"
    hidden_carry = "chained({})"

    def type_of(self, storage: Storage) -> str:
        if not storage.length:
            return "u64"
        borrow = "" if not storage.is_parameter else "&mut " if storage.is_written else "&"
        return f"{borrow}[u{8 * storage.unit}; {storage.length}]"

    def head(self, name: str, summary: str, parameters: str, returns: bool, may_inline: bool) -> str:
        return (
            f"/// `{summary}`\n#[inline(always)]\npub fn {name}({parameters}) {'-> u64 ' if returns else ''}"
        )

    def statements(self, code: Opcode, word: str | None, carry: str | None, args: Sequence[str]) -> list[str]:
        return [self.define(f"({word or '_'}, {carry or '_'})", f"{_WITH_CARRY[code]}({', '.join(args)})")]


RUST = _Rust()
