"""Other ways to write the same code are proved, and edits that break only some platforms are not."""

import contextlib
import random
import re

import pytest

from ecgen.audit.disassembly import compare_objects
from ecgen.emit.proving import prove_directory
from ecgen.prove.aarch64 import gas as aarch64
from ecgen.prove.core.listing import NotProved
from ecgen.prove.library import ProofError
from ecgen.prove.syntax import preprocessed
from ecgen.prove.syntax.reader import Reader
from ecgen.prove.x86 import gas as x86
from ecgen.toolchain.build import Toolchain, assemble_kernels
from support.libraries import scratch
from support.proofs import Copy

PRIME = "2^130-5"


def edited(suffix, *edits, **options):
    library = Copy(**{"prime": PRIME, "targets": ("adx", "x86-64")} | options)
    text = library.file(suffix).read_text()
    start = text.index("endbr64") - 200
    for pattern, replacement in edits:
        changed, count = re.subn(pattern, replacement, text[start:], flags=re.MULTILINE)
        assert count, pattern
        text = text[:start] + changed
    library.file(suffix).write_text(text)
    return library


@pytest.mark.parametrize(
    ("suffix", "edits"),
    [
        (".asm", [(r"\bcmov(n?)c\b", lambda m: "cmovnb" if m[1] else "cmovnae")]),
        (".S", [(r"\bcmov(n?)c\b", lambda m: "cmovnbq" if m[1] else "cmovnaeq")]),
        (".asm", [(r"(qword )?\[rsi\+", "QWORD [RSI+"), (r"\[rdi\]", "[ RDI ]")]),
        (".S", [(r"\(%rsi\)", "(%RSI)")]),
        (".asm", [(r"^(ECGEN_EXPORT)", r"default rel\n\1"), (r"\[rel ", "[")]),
        (".S", [(r"\.p2align 6", ".balign 64")]),
        (".S", [(r"^\tendbr64", "    endbr64\n    # 2nd fold\n# 3 rounds of it")]),
    ],
)
def test_the_same_instructions_in_another_spelling(suffix, edits):
    library = edited(suffix, *edits)
    assert prove_directory(library.directory).keys() == library.manifest["kernels"].keys()
    kernels = [
        name for name, each in library.manifest["kernels"].items() if each["path"] in ("adx", "x86-64")
    ]
    for compiler in ("gcc", "clang"):
        toolchains = (Toolchain(assembler="nasm"), Toolchain(compiler))
        objects = [assemble_kernels(library.directory, library.name, scratch(), each) for each in toolchains]
        assert not compare_objects(*objects, kernels)


@pytest.mark.parametrize(
    "edits",
    [
        [
            (r"imul (\w+), (r\w+), (\d+)(?=[ \t]+;=)", r"mov \1, \2\n    imul \1, \3")
        ],  # in kernels, which have tags
        [
            (
                r"(_cmov:\n(?:.*\n){1,3}?)\tneg rdx.*\n((?:.*\n)*?\tret)",
                lambda m: f"{m[1]}cmp rdx, 0\n" + m[2].replace("cmovc", "cmovnz").replace("cmovnc", "cmovz"),
            )
        ],
        [(r"^\t(sbb .*)", r"    align 16\n    \1")],
    ],
    ids=["imul in place", "cmp with 0", "padding"],
)
def test_other_instructions_of_the_same_meaning(edits):
    library = edited(".asm", *edits)
    assert prove_directory(library.directory).keys() == library.manifest["kernels"].keys()


@pytest.mark.parametrize(
    ("suffix", "edit", "reason"),
    [
        (".asm", (r"\[rel ", "["), "absolute address"),
        (".S", (r"^\tendbr64", "    endbr64\n# 2 __FILE__; not %rbx"), "could hide code"),
        (".asm", (r"(ECGEN_EXPORT \w+_fe_mul), 3", r"\1, 0"), "its 3 arguments"),
        (".S", (r"(ECGEN_EXPORT \w+_fe_sub2), 6", r"\1, 4"), "its 6 arguments"),
        (".S", (r"(ECGEN_EXPORT \w+_fe_from_bytes), 2", r"\1, 7"), "its 2 arguments"),
    ],
)
def test_an_edit_that_some_build_would_get_wrong(suffix, edit, reason):
    with pytest.raises(ProofError, match=reason):
        prove_directory(edited(suffix, edit).directory)


def test_a_frame_longer_than_a_page_must_touch_each(tmp_path):
    """All the products are alive at once."""
    count = 70
    powers = "".join(f"t{i + 1} := t{i}*b + a;" for i in range(count))
    back = "".join(f"s{i} := s{i + 1}*t{i + 1};" for i in reversed(range(count)))
    script = tmp_path / "deep.mpl"
    script.write_text(f"# inputs: a b\n# outputs: s0\nt0 := a; {powers} s{count} := t{count}; {back}")
    options = {"prime": "2^506-45", "formulas": (str(script),), "only": ("deep",), "targets": ("x86-64",)}
    assert max(each["stack_bytes"] for each in Copy(**options).manifest["kernels"].values()) > 4096
    with pytest.raises(ProofError, match="guard page"):
        prove_directory(edited(".S", (r"^.*touches this page.*\n", ""), **options).directory)


@pytest.mark.parametrize("read", [x86.read_gas, aarch64.read_gas])
def test_the_short_cut_for_usual_lines_reads_them_as_the_long_way_does(read, monkeypatch):
    def lines_of(text):
        found = []
        with monkeypatch.context() as patch, contextlib.suppress(NotProved):
            patch.setattr(Reader, "read", lambda reader, text: found.extend(reader.split(text)))
            read(text)
        return found

    rng, pieces = random.Random(1), ["/*", "*/", "*", "/", "#", " ", "\t", "a", "1", "\n", "/*= x */"]
    texts = ["".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(3000)]
    texts.append("/* a */ not %rbx /* b */")
    quick = list(map(lines_of, texts))
    monkeypatch.setattr(preprocessed, "_usual_line", lambda _: re.compile("(?!)"))
    assert quick == list(map(lines_of, texts)) and sum(map(bool, quick)) > 1000
