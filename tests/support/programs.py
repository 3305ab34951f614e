"""Builds and runs programs around a generated library, as its users would."""

import shutil
import subprocess

from support.libraries import HAS_ADX, ROOT, generated, scratch, unproved

STRICT = ["-std=c99", "-O2", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]
NATIVE = "adx" if HAS_ADX else "x86-64"
EXAMPLES = ROOT / "docs" / "examples"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_of(name="n", **options):
    """A library that a test may build in. With no name it is the one that other tests generate by default."""
    return shutil.copytree(generated(name=name, **options)[0], scratch() / (name or "library"))


def unproved_copy_of(name="n", **options):
    """For a test of how to build, where the same kernels are proved under another name."""
    return shutil.copytree(unproved(name=name, **options)[0], scratch() / name)
