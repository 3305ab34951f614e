"""`ecgen prove` computes the tables of N.c again, and notices a header or an N.c of another prime."""

import random
import re
import shutil

import pytest

from ecgen.emit.proving import prove_directory
from ecgen.prove.constants.files import check_constants
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedLibrary
from ecgen.prove.library import ProofError
from support.curves import curve_file, generated_for
from support.libraries import generated
from support.proofs import Copy

WEIERSTRASS = curve_file('model = "weierstrass"\nprime = 17\na = 2\nb = 2\norder = 19\ncofactor = 1\n')
OF_POINTS = ["comb_table", "generator_multiples", "group_order"]
SUBJECTS = [
    (str(WEIERSTRASS), [*OF_POINTS, "fe_one", "curve_a"]),
    ("ed25519", [*OF_POINTS, "fe_one", "curve_d", "twice_d"]),
    ("jac1271gls", [*OF_POINTS, "fe2_one"]),
    ("curve25519", ["comb_table"]),
]


@pytest.mark.parametrize(("curve", "names"), SUBJECTS, ids=["tiny", "edwards", "gls", "montgomery"])
def test_a_changed_bit_of_a_constant_is_found(curve, names):
    directory, json = generated_for(curve, "c")
    manifest, source, rng = (
        StatedLibrary.read(json),
        (directory / f"{json['name']}.c").read_text(),
        random.Random(1),
    )
    check_constants(manifest, source)
    for name in names:
        definition = re.search(rf"const \w+ {name}(\[[^=]*)? =([^;]*);", source)
        start, end = rng.choice([each.span() for each in re.finditer(r"0x\w+", definition[2])])
        start, end = start + definition.start(2), end + definition.start(2)
        with pytest.raises(NotProved, match=f"{name} is not what"):
            check_constants(manifest, f"{source[:start]}{int(source[start:end], 0) ^ 1:#x}{source[end:]}")


@pytest.mark.parametrize(
    ("pattern", "replacement", "reason"),
    [
        (r"(comb_table\[\d+\] =\s*\{)0x", r"\g<1>1 + 0x", "plain numbers"),
        (r"static const uint64_t comb_table", "static uint64_t comb_table", "not understood"),
    ],
)
def test_a_table_cannot_slip_by_unread(pattern, replacement, reason):
    library = Copy(curve=str(WEIERSTRASS), targets=("x86-64",))
    source = library.directory / f"{library.name}.c"
    source.write_text(re.sub(pattern, replacement, source.read_text()))
    with pytest.raises(ProofError, match=rf"\.c:\d+: .*{reason}"):
        prove_directory(library.directory)


@pytest.mark.parametrize("suffix", [".h", ".c"])
def test_a_file_of_another_prime_is_found(suffix):
    library = Copy(prime="2^61-1", name="same")
    shutil.copy(generated(prime="2^63-25", name="same")[0] / f"same{suffix}", library.directory)
    with pytest.raises(ProofError, match=r"same\.c:\d+: .*another prime|same\.h are of two libraries"):
        prove_directory(library.directory)


def test_a_changed_size_in_the_header_is_found():
    library = Copy(prime="2^61-1", name="same")
    header = library.directory / "same.h"
    header.write_text(header.read_text().replace("SAME_FE_LIMBS 1", "SAME_FE_LIMBS 2"))
    with pytest.raises(ProofError, match="SAME_FE_LIMBS must be 1"):
        prove_directory(library.directory)
