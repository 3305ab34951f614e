"""Checks that an assembler read a file as the prover did.

The prover's reading is printed again in the plainest form, with no comment, macro or conditional, and is assembled too.
The two objects must then disassemble alike, and the first must hold the prover's tables.
"""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ecgen.audit.disassembly import first_difference, read_object
from ecgen.audit.results import Finding
from ecgen.prove.aarch64.operands import FlagCondition, OperandShift, TablePart
from ecgen.prove.core.listing import (
    Address,
    JumpOperand,
    Operand,
    ParsedInstruction,
    ParsedLabel,
    ParsedListing,
)
from ecgen.toolchain.build import run_tool
from ecgen.tools import require_tool


@dataclass(frozen=True)
class PlainSyntax:
    """How to write and assemble a listing for one processor. In each pattern, {0} is a symbol."""

    tool_prefix: str  # of GNU binutils
    tool_package: str
    function_start: str
    function_end: str
    table_start: str
    word: str
    # Spells one instruction. The last argument is the prefix that makes the function's labels unique.
    instruction: Callable[[ParsedInstruction, ParsedListing, str], str]
    assemble: Callable[[Path, Path], object]


def compare_with_listing(built: Path, listing: ParsedListing, syntax: PlainSyntax) -> list[Finding]:
    with tempfile.TemporaryDirectory(prefix="ecgen-") as scratch:
        source, plain = Path(scratch, "plain.s"), Path(scratch, "plain.o")
        source.write_text("\n".join(_plain_lines(listing, syntax)) + "\n")
        syntax.assemble(source, plain)
        found, wanted = (
            read_object(path, syntax.tool_prefix, syntax.tool_package) for path in (built, plain)
        )
    findings = [Finding(place, "has code that the prover did not read") for place in found.stray_code]
    for name in dict.fromkeys([*wanted.functions, *found.functions]):
        if difference := first_difference(found.functions.get(name, []), wanted.functions.get(name, [])):
            number, ours, proved = difference
            findings.append(Finding(name, f"item {number} is `{ours}`, and the prover read `{proved}`"))
    for label, words in listing.data.items():
        if found.read_only(label, 8 * len(words)) != b"".join(word.to_bytes(8, "little") for word in words):
            findings.append(Finding(label, "does not hold the words that the prover read"))
    return findings


def _plain_lines(listing: ParsedListing, syntax: PlainSyntax) -> Iterator[str]:
    for number, (name, function) in enumerate(listing.functions.items()):
        label_prefix = f".L{number}_"
        yield syntax.function_start.format(name)
        for item in function.body:
            if isinstance(item, ParsedLabel):
                yield f"{label_prefix}{item.name}:"
            elif isinstance(item, ParsedInstruction):
                yield syntax.instruction(item, listing, label_prefix)
        yield syntax.function_end.format(name)
    for label, words in listing.data.items():
        yield syntax.table_start.format(label)
        yield from map(syntax.word.format, words)


def _target(target: JumpOperand, listing: ParsedListing, label_prefix: str) -> str:
    return target.name if target.name in listing.functions else label_prefix + target.name


def _x86_instruction(instruction: ParsedInstruction, listing: ParsedListing, label_prefix: str) -> str:
    """In NASM's syntax, where a register gives a memory operand its size."""
    has_register = any(isinstance(operand, str) for operand in instruction.operands)

    def spelt(operand: Operand) -> str:
        if isinstance(operand, Address):
            size = "byte " if operand.size == 1 else "" if has_register else "qword "
            return f"{size}[{'rel ' if operand.base in listing.data else ''}{operand.base}{operand.offset:+}]"
        return _target(operand, listing, label_prefix) if isinstance(operand, JumpOperand) else str(operand)

    return f"{instruction.mnemonic} {', '.join(map(spelt, instruction.operands))}"


_CONDITION_NAMES = {("C", True): "cs", ("C", False): "cc", ("Z", True): "eq", ("Z", False): "ne"}


def _aarch64_instruction(instruction: ParsedInstruction, listing: ParsedListing, label_prefix: str) -> str:
    def spelt(operand: Operand) -> str:
        match operand:
            case Address(base, offset):
                return f"[{base}, {offset}]"
            case JumpOperand():
                return _target(operand, listing, label_prefix)
            case OperandShift(kind, count):
                return f"{kind} {count}"
            case FlagCondition(flag, value):
                return _CONDITION_NAMES[flag, value]
            case TablePart(label, is_page):
                return label if is_page else f":lo12:{label}"
        return str(operand)

    mnemonic = "bti c" if instruction.mnemonic == "bti" else instruction.mnemonic
    return f"{mnemonic} {', '.join(map(spelt, instruction.operands))}"


AARCH64_TOOLS = ("aarch64-linux-gnu-", "binutils-aarch64-linux-gnu")


def assemble_for_aarch64(source: Path, target: Path) -> None:
    prefix, package = AARCH64_TOOLS
    run_tool([require_tool(f"{prefix}as", package), "-march=armv8.5-a", "-o", target, source])


X86_SYNTAX = PlainSyntax(
    "",
    "binutils",
    "section .text\nglobal {0}:function ({0}.end - {0})\n{0}:",
    ".end:",
    "section .rodata\n{0}:",
    "dq {0}",
    _x86_instruction,
    lambda source, target: run_tool([require_tool("nasm", "nasm"), "-f", "elf64", "-o", target, source]),
)
AARCH64_SYNTAX = PlainSyntax(
    *AARCH64_TOOLS,
    ".text\n.type {0}, %function\n{0}:",
    ".size {0}, . - {0}",
    ".section .rodata\n{0}:",
    ".quad {0}",
    _aarch64_instruction,
    assemble_for_aarch64,
)
