"""A failure of the surroundings ends in one line, not in a traceback."""

import os
import subprocess
import sys

import pytest

from ecgen.errors import InputError
from ecgen.toolchain.build import Toolchain


def run(*arguments, stdout=subprocess.PIPE, cwd=None, **environment):
    command = [sys.executable, "-m", "ecgen", *arguments]
    return subprocess.run(
        command, stdout=stdout, stderr=subprocess.PIPE, cwd=cwd, env=os.environ | environment
    )


@pytest.mark.parametrize("arguments", [["list"], ["--help"], ["inspect", "absent", "--json"]])
def test_a_full_disk(arguments):
    with open("/dev/full", "w") as full:
        done = run(*arguments, stdout=full)
    assert done.returncode == 2
    assert done.stderr.decode().splitlines()[-1] == "ecgen: cannot write the output: No space left on device"
    assert b"Traceback" not in done.stderr


def test_a_reader_that_has_left():
    reader, writer = os.pipe()
    os.close(reader)
    done = run("list", stdout=writer)
    os.close(writer)
    assert done.returncode != 0
    assert done.stderr == b""


def test_a_path_that_the_terminal_cannot_show(tmp_path):
    done = run("--prime", "2^61-1", "--out", "ключ", cwd=tmp_path, PYTHONIOENCODING="cp1252")
    assert (done.returncode, done.stderr) == (0, b"")
    assert (tmp_path / "ключ" / "manifest.json").exists()


def test_a_name_that_the_c_locale_cannot_show(tmp_path):
    (tmp_path / "c.toml").write_text(
        'name = "Zoë"\nmodel = "weierstrass"\nprime = 5\na = 3\nb = 2\norder = 5\ncofactor = 1', "utf-8"
    )
    done = run("inspect", "c.toml", cwd=tmp_path, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert b"Zo\\xeb" in done.stdout and b"Traceback" not in done.stderr


def test_a_compiler_with_an_open_quote(monkeypatch):
    monkeypatch.setenv("CC", 'gcc "')
    with pytest.raises(InputError, match=r"cannot read \$CC .*no closing quotation"):
        Toolchain().compile("--version")
