"""Any choice of functions, for any model, layout, paths and bindings, gives a library that compiles and is right."""

import functools
import os
import random
import shutil

import pytest

from ecgen.emit.generate import generate, make_files
from ecgen.library.contents import make_library
from ecgen.library.options import Options
from ecgen.library.request import read_request
from support.endomorphisms import SMALL
from support.libraries import HAS_ADX, scratch, with_only
from support.programs import STRICT, run
from support.tiny_curves import Tiny

SUBJECTS = {
    "prime": {"prime": "2^61-1", "formulas": ("ladder_double",), "batch": True},
    "general prime": {"prime": "goldilocks"},
    "extension": {"prime": "65537", "ext": 2},
    "weierstrass": {"curve": str(Tiny("weierstrass", 103, a=-3, b=15).file)},
    "a = 0": {"curve": str(Tiny("weierstrass", 139, a=0, b=3).file)},
    "edwards": {"curve": str(Tiny("edwards", 101, a=-1, d=12).file)},
    "incomplete edwards": {"curve": str(Tiny("edwards", 211, a=-1, d=11).file)},
    "montgomery": {"curve": str(Tiny("montgomery", 101, A=5).file)},
    "weierstrass over the extension": {"curve": str(SMALL["sextic twist"].file)},
    "edwards over the extension": {"curve": str(SMALL["GLS, Edwards"].file)},
}
TARGETS = ("c", "c", "x86-64", "aarch64,c", *(("adx", "avx2,c") if HAS_ADX else ()))


@functools.cache
def functions_of(subject):
    return [function.name for function in make_library(read_request(Options(**SUBJECTS[subject]))).functions]


def random_options(seed):
    rng = random.Random(seed)
    subject = rng.choice(list(SUBJECTS))
    functions = functions_of(subject)
    # The fields have most of the functions, so the curve's own get half of the draws.
    of_curve = [name for name in functions if not name.startswith(("fe_", "fe2_", "scalar_"))]
    languages = [language for language in ("rust", "go", "fiat") if rng.random() < 0.4]
    return Options(
        name="n",
        only=tuple(
            rng.choice(rng.choice([functions, of_curve or functions])) for _ in range(rng.choice([1, 1, 2]))
        ),
        bindings=",".join(languages) or None,
        layout=None if "fiat" in languages else rng.choice([None, None, "plain", "montgomery"]),
        targets=(rng.choice(TARGETS),),
        optimize=rng.choice(["speed", "size"]),
        window=rng.choice([None, 3, 6]) if "point_mul" in functions else None,
        **SUBJECTS[subject],
    )


def check(options):
    folder, _ = generate(options, scratch())
    run("cc", *STRICT, "-O0", "n.c", "n_test.c", "n_x86_64.S", cwd=folder)
    assert ", 0 failed" in run("./a.out", cwd=folder)
    if "fiat" in options.languages:
        run("cc", *STRICT, "-fsyntax-only", "-x", "c", "n_fiat.h", cwd=folder)
    if "rust" in options.languages and shutil.which("rustc"):
        flags = ("--edition", "2021", "--crate-type", "lib", "--emit", "metadata", "-D", "warnings")
        run("rustc", *flags, "lib.rs", cwd=folder)
    if "go" in options.languages and shutil.which("go"):
        (folder / "go" / "go.mod").write_text("module example.test\n\ngo 1.17\n")
        run("go", "vet", ".", cwd=folder / "go", env={**os.environ, "CGO_ENABLED": "0"})


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(seed, marks=pytest.mark.exhaustive) for seed in range(3, 300))]
)
def test_a_random_choice(seed):
    check(random_options(seed))


@pytest.mark.parametrize(
    ("subject", "only", "bindings"),
    [
        ("edwards over the extension", "fe_sqrt", None),
        ("montgomery", "dh", "rust,go,fiat"),
        ("weierstrass over the extension", "batch_ecdh", "go"),
    ],
    ids=["nothing of the curve's field", "types that only another binding brings in", "bytes alone"],
)
def test_a_hard_choice(subject, only, bindings):
    check(Options(name="n", only=(only,), bindings=bindings, targets=("c",), **SUBJECTS[subject]))


@pytest.mark.parametrize("only", ["ecdh", "batch_ecdh", "point_mul_base"])
def test_a_function_on_bytes_keeps_the_macros_for_their_lengths(only):
    options = Options(name="n", only=(only,), targets=("c",), **SUBJECTS["weierstrass"])
    header = make_files(read_request(options)).files["n.h"]
    assert "#define N_SCALAR_BYTES " in header and "#define N_POINT_BYTES " in header


@pytest.mark.exhaustive
@pytest.mark.parametrize("subject", SUBJECTS)
def test_each_function_alone_can_be_written(subject):
    request = read_request(Options(name="n", bindings="rust,go", targets=("c",), **SUBJECTS[subject]))
    for function in functions_of(subject):
        assert f" n_{function}(" in make_files(with_only(request, function)).files["n.h"]
