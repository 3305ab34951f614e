"""`ecgen prove`, and the proof inside generation."""

import json
import re
import subprocess
import sys

import pytest

from ecgen.emit import generate as generating
from ecgen.library.options import Options
from ecgen.prove.library import ProofError
from support.libraries import ROOT, run_ecgen
from support.proofs import SUFFIXES, Copy


@pytest.fixture
def library():
    return Copy(prime="2^127-1")


def test_an_unchanged_library_is_proved(library):
    done = run_ecgen("prove", library.directory, "--json")
    classes = {name: kernel["class"] for name, kernel in library.manifest["kernels"].items()}
    assert (done.returncode, done.stderr) == (0, "")
    functions = library.manifest["functions"]
    proved = [name for name, function in functions.items() if function["proved"]]
    tested = [name for name in functions if name not in proved]
    assert json.loads(done.stdout) == {
        "ok": True,
        "kernels": classes,
        "proved": proved,
        "only_tested": tested,
        "primes": {"fe": hex(2**127 - 1)},
        "curve": None,
        "paths": ["adx", "x86-64", *library.manifest["vector_paths"], "aarch64"],
        "scripts": [],
        "lacks": [],
    }
    assert set(classes.values()) == {"arithmetic", "selection", "routine"}
    assert {"p127_1_fe_inv", "p127_1_fe_sqrt", "p127_1_fe_mul"} <= set(
        proved
    ) and "p127_1_fe_batch_mul" in tested
    assert library.file(".h").read_text().count("[proved] */") == len(proved)
    first, *_, last = run_ecgen("prove", library.directory).stdout.splitlines()
    assert first.startswith(f"Proved {len(classes)} kernels")
    assert last.startswith(f"{len(proved)} of {len(functions)} functions") and " fe_batch_mul, " in last


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failure_names_the_file_the_line_and_the_function(library, suffix):
    line = library.edit(suffix, "x64_fe_mul", r"\badd ", "adc ")  # mul leaves the flags undefined
    done = run_ecgen("prove", library.directory, "--json")
    assert done.returncode == 1
    assert done.stderr.startswith(f"ecgen: {library.file(suffix)}:{line}: p127_1_x64_fe_mul is not proved: ")
    assert "CF" in done.stderr and json.loads(done.stdout)["ok"] is False


def test_text_that_is_not_understood_is_blamed_on_its_function(library):
    line = library.edit(".asm", "x64_fe_add", r"\[rsi\]", "[rsi+rdx]")
    done = run_ecgen("prove", library.directory)
    assert done.returncode == 1
    assert f".asm:{line}: " in done.stderr and "p127_1_x64_fe_add" in done.stderr


@pytest.mark.parametrize(
    ("file", "content", "status", "message"),
    [
        ("manifest.json", None, 2, "name a directory that ecgen wrote"),
        ("manifest.json", b'{"generator": "ecgen", "format_version": 1}', 2, "is damaged"),
        ("p127_1_x86_64.S", None, 2, "cannot read"),
        ("p127_1_x86_64.S", b"", 1, "does not define it"),
        ("p127_1_x86_64.asm", b"\xff\xfe\x80", 1, "outside ASCII"),
    ],
)
def test_missing_and_damaged_files(library, file, content, status, message):
    (library.directory / file).unlink()
    if content is not None:
        (library.directory / file).write_bytes(content)
    done = run_ecgen("prove", library.directory)
    assert done.returncode == status and message in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_generation_writes_nothing_unless_both_files_are_proved(library, monkeypatch, tmp_path, suffix):
    render = generating.render

    def faulty(*arguments):
        files = render(*arguments)
        return {
            name: text.replace("\tadc ", "\tadd ", 1) if name.endswith(suffix) else text
            for name, text in files.items()
        }

    monkeypatch.setattr(generating, "render", faulty)
    before = {path: path.read_bytes() for path in library.directory.iterdir()}
    for out in (tmp_path / "new", library.directory):
        with pytest.raises(ProofError, match=rf"\{suffix}:\d+: p127_1_\w+ is not proved") as caught:
            generating.generate(Options(prime="2^127-1"), out)
        assert caught.value.exit_status == 1
    assert not list(tmp_path.iterdir())
    assert {path: path.read_bytes() for path in library.directory.iterdir()} == before


def test_a_vector_path_that_is_not_proved_is_left_out_unless_it_is_named(monkeypatch, tmp_path):
    render = generating.render

    def faulty(*arguments):
        return {name: text.replace("vpmadd52huq", "vpmadd52luq") for name, text in render(*arguments).items()}

    monkeypatch.setattr(generating, "render", faulty)
    options = {"prime": "bn254", "only": ("fe_batch_mul",)}
    directory, made = generating.generate(Options(**options), tmp_path / "default")
    assert "has no ifma path" in made.warnings[0] and "adx" in made.manifest["paths"]
    assert not any("vpmadd52" in file.read_text() for file in directory.iterdir())
    with pytest.raises(ProofError, match="_ifma_batch"):
        generating.generate(Options(**options, targets=("ifma",)), tmp_path / "named")


def test_the_prover_shares_no_code_with_the_generator():
    program = """
import importlib, pkgutil, sys, ecgen.prove
for module in pkgutil.walk_packages(ecgen.prove.__path__, "ecgen.prove."):
    importlib.import_module(module.name)
print(*{name.split(".")[1] for name in sys.modules if name.startswith("ecgen.")})
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert {"prove"} <= set(done.stdout.split()) <= {"prove", "errors", "version"}


def test_the_core_knows_no_processor():
    names = r"x86|x64|\b(adx|nasm|gas|r[a-d]x|r[sd]i|r[sb]p|mulx|adcx|adox)\b|prove\.(?!core)\w+ import"
    for path in (ROOT / "gen/ecgen/prove/core").glob("*.py"):
        assert not re.findall(names, path.read_text(), re.IGNORECASE), path
