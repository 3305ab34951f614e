"""Reads a library's assembly file for AArch64, NAME_aarch64.S."""

import re
from functools import lru_cache

from ecgen.prove.aarch64.operands import CONDITIONS, OperandShift, TablePart
from ecgen.prove.aarch64.registers import NAMES
from ecgen.prove.core.listing import Address, JumpOperand, NotProved, Operand, ParsedListing
from ecgen.prove.syntax.preamble import Preamble
from ecgen.prove.syntax.preprocessed import PreprocessedReader
from ecgen.prove.syntax.reader import NAME, NUMBER, Statement

# The macros at the top of the file are trusted, not interpreted. None of them emits an instruction.
_PLATFORMS = Preamble(
    "#undef ECGEN_SUPPORTED",
    "#if defined(ECGEN_SUPPORTED)",
    (
        "dd62830764f874c347045a92aa88316171f128deeb5ff5be2c3e040e1eac6fee",
        "99752669adcb53e2c6b9afd4ca955d4a19ccef4cbc620a42a990dff065afc5ad",
    ),
)
_REGISTERS = {name: name for name in (*NAMES, "xzr", "sp")} | {"fp": "x29", "lr": "x30"}
_HALVES = frozenset("w" + name[1:] for name in (*NAMES, "xzr"))
_HINTS = {"hint 0": "nop", "hint 25": "paciasp", "hint 29": "autiasp", "hint 34": "bti", "bti c": "bti"}
_COMMA = re.compile(r",(?![^\[]*\])")  # between operands, and not within an address
_NUMBER = rf"#?(-?{NUMBER})"


class _AArch64GasReader(PreprocessedReader):
    processor = "AArch64"
    preamble = _PLATFORMS
    sections = ((r"\.text", "text"), (PreprocessedReader.notes, "other"))
    anywhere = r"\.cfi_(startproc|endproc|negate_ra_state|def_cfa_offset \d+|offset x\d+, -\d+|restore x\d+)"
    between_functions = r"\.p2align \d|\.balign \d+"
    hash_ends_statement = False

    def instruction(self, code: str) -> Statement:
        mnemonic, _, rest = code.partition(" ")
        mnemonic = mnemonic.lower()
        if hint := _HINTS.get(f"{mnemonic} {rest.removeprefix('#').lower()}"):
            return hint, ()
        if mnemonic == "bl" and re.fullmatch(NAME, rest):
            return mnemonic, (JumpOperand(rest),)
        texts = [*map(str.strip, _COMMA.split(rest))] if rest else []
        target = self.jump_target(texts[-1]) if texts and mnemonic.startswith(("b", "cb", "tb")) else None
        return mnemonic, (*map(_operand, texts[:-1]), target) if target else tuple(map(_operand, texts))


@lru_cache(maxsize=4096)
def _operand(text: str) -> Operand:
    lower = text.lower()
    if lower in _REGISTERS or lower in _HALVES:
        return _REGISTERS.get(lower, lower)
    if lower in CONDITIONS:
        return CONDITIONS[lower]
    if number := re.fullmatch(_NUMBER, text):
        return int(number[1], 0)
    if shift := re.fullmatch(rf"(lsl|lsr|asr) {_NUMBER}", lower):
        return OperandShift(shift[1], int(shift[2], 0))
    address = re.fullmatch(rf"\[ ?(\w+) ?(?:, ?{_NUMBER} ?)?\]", lower)
    if address and address[1] in _REGISTERS:
        return Address(_REGISTERS[address[1]], int(address[2] or "0", 0))
    if table := re.fullmatch(rf"ECGEN_(PAGE|OFFSET)\(({NAME})\)", text):
        return TablePart(table[2], is_page=table[1] == "PAGE")
    if re.search(r"\b[xw]18\b", lower):
        raise NotProved("x18 belongs to the platform")
    if text.startswith("["):
        raise NotProved(
            f"`{text}` is not understood; an address is one register and a constant, and changes neither"
        )
    raise NotProved(f"the operand `{text}` is not understood")


def read_gas(text: str) -> ParsedListing:
    return _AArch64GasReader().read(text)
