"""Exit status 0 means that the library is what the user meant, and is safe. All else needs a permission."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import ecgen
from ecgen.curve.catalogue import load_curve
from ecgen.errors import InputError
from ecgen.field.primes import default_name, read_prime
from ecgen.library.contents import make_library
from ecgen.library.options import Options
from ecgen.library.options.naming import default_library_name
from ecgen.library.request import read_request
from ecgen.names import NAMED_PRIMES, curve_tables
from support.libraries import ROOT, run_ecgen
from support.programs import STRICT, run

HARD = ROOT / "tests" / "data" / "hard_cases"
CURVE25519 = """model = "montgomery"
prime = "2^255-19"
A = 486662
order = "2^252+0x14def9dea2f79cd65812631a5cf5d3ed"
cofactor = 8
"""


def flowed(path):
    """The text of a file, with its comments' lines joined."""
    return re.sub(r"\s*\n\s*(\*|//[!/]?)?\s*", " ", path.read_text())


@pytest.mark.parametrize(
    ("file", "permission", "cause"),
    [
        ("weak.toml", "weak-curve", "the curve is weak"),
        ("sampled.toml", "sampled-formula", "the formula for double was only sampled"),
    ],
)
def test_a_risk_needs_its_own_permission_and_every_binding_names_it(tmp_path, file, permission, cause):
    options = {"curve": HARD / file, "out": tmp_path / "n", "name": "n", "only": "fe_mul", "target": "c"}
    (other,) = {"weak-curve", "sampled-formula"} - {permission}
    with pytest.raises(InputError, match=f"{cause}.*--allow {permission}"):
        ecgen.generate(allow=other, **options)
    assert not options["out"].exists()
    with pytest.warns(UserWarning, match="."):
        ecgen.generate(allow=permission, bindings="rust,go", **options)
    for written in (options["out"] / name for name in ("n.h", "lib.rs", "go/api.go")):
        assert re.search(rf"WARNING:\** {cause}.*\(--allow {permission}\)", flowed(written)), written


def test_only_a_command_that_writes_a_library_needs_permission(tmp_path):
    curve = HARD / "weak.toml"
    command = ("--curve", curve, "--target", "c", "--only", "fe_mul", "--out", tmp_path)
    assert [run_ecgen(*command, *allow).returncode for allow in ((), ("--allow", "weak-curve"))] == [2, 0]
    with pytest.warns(UserWarning, match="weak"):
        ecgen.generate(curve=curve, target="c", only="fe_mul", out=tmp_path, check=True)


def test_a_clamp_that_leaks_bits_of_the_secret_is_weak(tmp_path):
    (file := tmp_path / "c.toml").write_text(CURVE25519 + "clamp_low_bits=2")
    with pytest.raises(InputError, match=r"reveal the secret's low bits.*--allow weak-curve"):
        read_request(Options(curve=str(file), allow=()))


def test_no_built_in_curve_needs_permission():
    assert [name for name in curve_tables() if load_curve(name).weaknesses] == []


def test_a_check_without_an_error_bound_is_called_sampled(tmp_path):
    checked = run_ecgen("check", HARD / "rare.mpl", "--json")
    (report,) = json.loads(checked.stdout)["scripts"]
    assert (checked.returncode, report["verdict"], report["error_bound"]) == (0, "sampled", None)
    manifest = ecgen.generate(
        2**127 - 1, formula=HARD / "rare.mpl", only="rare", target="c", name="n", out=tmp_path
    )
    contract = manifest["functions"]["n_rare"]["contract"]
    assert "sampled" in contract and "passed" not in contract


def test_default_names_give_way_to_other_libraries(tmp_path):
    run(
        "openssl",
        "ecparam",
        "-name",
        "secp256k1",
        "-param_enc",
        "explicit",
        "-out",
        tmp_path / "secp256k1.pem",
    )
    run("openssl", "ecparam", "-name", "SM2", "-out", tmp_path / "any.pem")
    for options, name in (
        ({"prime": "secp256k1"}, "k256"),
        ({"prime": "sm2"}, "sm2p256v1"),
        ({"curve": "secp256k1"}, "k256"),
        ({"curve": str(tmp_path / "secp256k1.pem")}, "k256"),
        ({"curve": str(tmp_path / "any.pem")}, "sm2p256v1"),
        ({"prime": "sm2", "name": "sm2"}, "sm2"),
    ):
        assert read_request(Options(**options)).name == name
    assert [default_library_name(stem) for stem in ("sodium", "time")] == ["curve_sodium", "curve_time"]


def exports(library):
    found = run("cc", f"-print-file-name=lib{library}.so").strip()
    if not Path(found).is_file():
        pytest.skip(f"lib{library} is not installed")
    return set(re.findall(r" [A-Za-z] (\w+)", run("nm", "-D", "--defined-only", found)))


@pytest.mark.parametrize(
    "library", ["crypto", "secp256k1", "sodium", "gcrypt", "nettle", "hogweed", "gnutls", "gmp"]
)
def test_no_built_in_name_starts_a_symbol_or_names_a_header_of_another_library(library):
    subjects = [*curve_tables(), *(default_name(read_prime(name)) for name in NAMED_PRIMES)]
    names = set(map(default_library_name, subjects))
    symbols = exports(library)
    assert len(symbols) > 50
    assert [symbol for symbol in symbols if symbol.startswith(tuple(f"{name}_" for name in names))] == []
    assert [name for name in names if Path("/usr/include", f"{name}.h").exists()] == []


@pytest.mark.parametrize("name", ["stdlib", "Math", "unistd", "immintrin", "_stdio", "time", "Makefile"])
def test_a_name_that_would_break_a_build_is_refused(name):
    with pytest.raises(InputError, match=r"would hide the system header|build its own Makefile"):
        Options("7", name=name)


@pytest.mark.parametrize("pattern", ["fe_[!*/]qr", "fe_[!/*]qr", "fe_s[!'\\]r", "fe_s??", "fe_[!??/]qr"])
def test_any_pattern_leaves_the_banner_a_comment_that_generates_the_library_again(tmp_path, pattern):
    ecgen.generate(7, only=pattern, target="x86-64", out=tmp_path)
    run("cc", *STRICT, "-fsyntax-only", "p3_1.c", cwd=tmp_path)
    command = re.search(r": (ecgen .*)", (tmp_path / "Makefile").read_text())[1]
    assert pattern in shlex.split(command)


def test_the_window_is_the_one_asked_for():
    library = make_library(read_request(Options(curve="p256", window=3)))
    assert library.curve.window.width == 3 and "--window 3" in library.command
    for options, cause in (
        ({"curve": "p256", "window": 0}, "choose from"),
        ({"curve": "curve25519", "window": 4}, "ladder"),
        ({"prime": "7", "window": 4}, "needs --curve"),
    ):
        with pytest.raises(InputError, match=cause):
            read_request(Options(**options))


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("p = 2^255 - 19\nE = EllipticCurve(GF(p), [0, 486662, 0, 1, 0])\n", "Sage"),
        ("\\\\ M-61\np = 2^61 - 1; E = ellinit([-3, 5], p);\n", "PARI/GP"),
        ("K := GF(2^61 - 1);\nE := EllipticCurve([K | -3, 5]);\n", "Magma"),
    ],
)
def test_a_curve_in_another_language_is_named_as_such(tmp_path, text, language):
    (file := tmp_path / "curve.txt").write_text(text)
    for curve in (file, text):
        with pytest.raises(InputError, match=rf'(?s)this is {language} code.*model = "weierstrass"'):
            ecgen.generate(curve=curve, out=tmp_path / "out")


def test_built_in_subjects_do_not_load_sympy(tmp_path):
    program = f"""
import sys, ecgen
for subject in ({{"prime": "2^506-45"}}, {{"curve": "p256"}}, {{"curve": "curve25519", "bindings": "rust"}}):
    ecgen.generate(**subject, only="fe_sqrt", target="c", out={str(tmp_path)!r} + "/" + str(len(str(subject))))
print("sympy" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
