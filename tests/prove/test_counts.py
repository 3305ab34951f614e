"""A script with counts is proved for every count, and a routine that is wrong for some count is not."""

import copy
import functools
import json

import pytest

from ecgen.errors import CheckError
from ecgen.prove.library import SourceFile, prove_library
from support.libraries import scratch
from support.proofs import Copy

SCRIPT = """# inputs: x y n::count m::count
# outputs: r s
r := x; s := x;
to n do r := r*s + y; to m do s := s^2 + r od od;
to n do r := r + s od;
"""


@functools.cache
def options():
    (file := scratch() / "f.mpl").write_text(SCRIPT)
    return {"prime": "65521", "name": "n", "formulas": (str(file),), "only": ("f",), "targets": ("x86-64",)}


def prove(library, manifest=None):
    prove_library(
        manifest or library.manifest, lambda name: SourceFile(name, (library.directory / name).read_text())
    )


def test_the_routine_is_proved():
    library = Copy(**options())
    prove(library)
    assert library.manifest["functions"]["n_f"]["proved"]


@pytest.mark.parametrize(
    ("pattern", "replacement", "reason"),
    [
        (r"add rax, -1", "add rax, -2", "once for each round"),
        (r"(jne \S+)", r"\1\n mov rax, [rsp+32]\n cmp rax, 1000", "once for each round"),
        (r"^\tcmp rax, 0\n\tje \S+\n|^\ttest rax, rax\n\tjz \S+\n", "", "once for each round|not those"),
        (r"mov rax, \[rsp\+32\]", "mov rax, [rsp+40]", "not those of its formula"),
        (r"(jne \S+)", "nop", "once for each round"),
        # A public counter of the rounds, by which a later one could differ.
        (r"(\.loop\d+:\n)", r"\1 mov rcx, [rsp+8]\n add rcx, 8\n mov [rsp+8], rcx\n", "like the next"),
    ],
)
def test_a_wrong_loop_is_not_proved(pattern, replacement, reason):
    library = Copy(**options())
    library.edit(".asm", "x64_script_f", pattern, replacement)
    with pytest.raises(CheckError, match=reason):
        prove(library)


def test_a_round_is_proved_from_any_state_and_not_only_from_the_first():
    """r and s start equal, so r*s and r*r differ only from the second round on."""
    library = Copy(**options())
    manifest = copy.deepcopy(library.manifest)
    text = json.dumps(manifest["routines"]["script_f"])
    assert text.count('"mul 0 1"') == 1
    manifest["routines"]["script_f"] = json.loads(text.replace('"mul 0 1"', '"mul 0 0"'))
    with pytest.raises(CheckError, match="not shown to be one of its formula"):
        prove(library, manifest)
