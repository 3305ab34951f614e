"""Runs cargo on generated crates."""

from pathlib import Path

import pytest

from support.programs import run


def cargo(command, *arguments, **options):
    """Each crate has its own target folder. In a shared one, cargo mistakes crates of one name for each other."""
    quicker = ("--config", "profile.dev.debug=false", "--config", "build.incremental=false")
    return run("cargo", command, *quicker, "--target-dir", "target", *arguments, **options)


def require_target(target):
    if not Path(run("rustc", "--print", "target-libdir", "--target", target).strip()).is_dir():
        pytest.skip(f"run `rustup target add {target}`")
