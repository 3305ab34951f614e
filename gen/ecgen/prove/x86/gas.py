"""Reads the file for the GNU assembler."""

import re
from functools import lru_cache

from ecgen.prove.core.listing import Address, JumpOperand, NotProved, Operand, ParsedListing
from ecgen.prove.syntax.preprocessed import PreprocessedReader
from ecgen.prove.syntax.reader import NAME, NUMBER, Statement, offset_of, unknown_operand
from ecgen.prove.x86 import platforms
from ecgen.prove.x86.registers import LOW_HALVES, REGISTERS, is_register

_ON_BYTES = {"movb": "mov", "movzbq": "movzx"}
_SIZED = re.compile(r"(mov|movabs|lea|push|pop|ret|call|add|adc|adcx|adox|sub|sbb|cmp|neg|not|and|or|xor|test|xchg"
                    r"|i?mul|mulx|sh[lr]d?|sar|cmovn?(?:[czbe]|ae))([ql])")  # fmt: skip


class _X86GasReader(PreprocessedReader):
    processor = "x86-64"
    preamble = platforms.GAS
    sections = (
        (r"\.text", "text"),
        (r"\.section \.rodata", "rodata"),
        (PreprocessedReader.notes, "other"),
    )
    anywhere = r"\.cfi_(startproc|endproc|def_cfa_offset \d+|offset %\w+, -\d+|restore %\w+)"
    alignment = r"\.p2align \d|\.b?align \d+"
    between_functions = rf"\.hidden {NAME}|\.type {NAME}, @function|\.size ({NAME}), \. - \1"

    def instruction(self, code: str) -> Statement:
        mnemonic, _, rest = code.partition(" ")
        mnemonic = mnemonic.lower()
        if target := self.jump_target(rest):
            return mnemonic, (target,)
        operands = tuple(map(_gas_operand, reversed(rest.split(",")))) if rest else ()
        kinds = set(map(type, operands))
        if on_byte := _ON_BYTES.get(mnemonic):
            if Address not in kinds:
                raise NotProved(f"`{code}` is known only with a byte in memory")
            return on_byte, tuple(x._replace(size=1) if isinstance(x, Address) else x for x in operands)
        mnemonic, size = sized.groups() if (sized := _SIZED.fullmatch(mnemonic)) else (mnemonic, "")
        if size == "l" and not (
            str in kinds and all(x in LOW_HALVES for x in operands if isinstance(x, str))
        ):
            raise NotProved("only whole words are understood")
        if not size and str not in kinds and Address in kinds:
            raise NotProved(f"`{code}` needs the suffix q")
        return "mov" if mnemonic == "movabs" else mnemonic, operands


@lru_cache(maxsize=4096)
def _gas_operand(text: str) -> Operand:
    text = text.strip()
    if text.startswith("%") and is_register(text[1:].lower()):
        return text[1:].lower()
    if re.fullmatch(rf"\$-?{NUMBER}", text):
        return int(text[1:], 0)
    if (memory := re.fullmatch(rf"(-?{NUMBER})?\(%(\w+)\)", text)) and memory[2].lower() in REGISTERS:
        return Address(memory[2].lower(), offset_of(memory[1]))
    if (data := re.fullmatch(rf"({NAME}) ?([-+] ?{NUMBER})?\(%rip\)", text)) and not is_register(data[1]):
        return Address(data[1], offset_of(data[2]))
    if re.fullmatch(NAME, text):
        return JumpOperand(text)
    raise unknown_operand(text)


def read_gas(text: str) -> ParsedListing:
    return _X86GasReader().read(text)
