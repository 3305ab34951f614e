"""Table scans on AVX2: right for every index, and refused when an entry is mistaken."""

import ctypes
import random
import re
from functools import partial

import pytest

from ecgen.compile.definitions import WordKernel
from ecgen.formula.choices import Choices
from ecgen.library.compiled import compile_library
from ecgen.library.core.scans import scan_in_lanes
from ecgen.limb.selection import table_scan
from ecgen.machine.processor import Abi
from ecgen.prove.library import ProofError
from ecgen.targets.registry import BY_NAME
from ecgen.targets.x86.architecture import X86_64
from support.lanes import load
from support.libraries import VECTOR_PATHS
from support.proofs import constants_of, file_proof, nasm_file


def scan(entries, words):
    name = f"scan_{entries}x{words}"
    scalar, in_lanes = (
        partial(table_scan, entries=entries, words=words),
        partial(scan_in_lanes, entries, words),
    )
    symbol, kernels = f"t_avx2_{name}", [WordKernel(name, scalar, in_lanes=in_lanes)]
    compiled = compile_library("t", kernels, Choices(), Abi(), [BY_NAME["adx"]], [BY_NAME["avx2"]])
    assembly = X86_64.printer(compiled.listing(X86_64))
    body = assembly.nasm.body(assembly.entries[-1].function)
    return symbol, nasm_file({symbol: body}, constants_of(assembly))


def prove(symbol, text):
    manifest = {"name": "t", "abi": {"reserved": [], "keep_frame_pointer": False}, "plan": {}, "formulas": {}}
    return file_proof(manifest | {"kernels": {symbol: {}}, "lanes": {"avx2": {}}}, text).prove(symbol)


@pytest.mark.parametrize(("entries", "words"), [(1, 4), (2, 5), (8, 7), (16, 12), (4, 66)])
def test_every_entry_is_found(entries, words):
    symbol, text = scan(entries, words)
    assert prove(symbol, text) == "selection"
    if not VECTOR_PATHS:
        pytest.skip("proved, but this processor does not run avx2")
    function, size = load(text)[symbol], 8 * words
    table = random.Random(words).randbytes(entries * size)
    for index in range(entries):
        function(found := ctypes.create_string_buffer(size + 8), table, ctypes.c_uint64(index))
        assert found.raw == table[index * size :][:size] + bytes(8)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("dq 0x7, 0x7, 0x7, 0x7", "dq 0x7, 0x7, 0x8, 0x7", "not shown to be entry 7"),
        ("[rsi+56]", "[rsi+64]", "not shown to be entry 1"),
        ("[rsi+416]", "[rsi+424]", "outside the words of table"),
        ("[rdi+24]", "[rdi+16]", "not shown to be entry 0"),
    ],
)
def test_a_mistaken_entry_is_refused(old, new, reason):
    symbol, text = scan(8, 7)
    assert old in text
    with pytest.raises(ProofError, match=reason):
        prove(symbol, text.replace(old, new))


def test_a_scan_must_allow_its_output_to_be_any_entry():
    """An early store lands on entry 1, if that is the output, before entry 1 is read."""
    symbol, text = scan(2, 4)
    early, count = re.subn(r"(?m)^.*\[rsi\+32\]", r"vmovdqu [rdi], ymm0\n\g<0>", text)
    assert count == 1
    with pytest.raises(ProofError, match="may be the same object"):
        prove(symbol, early)
