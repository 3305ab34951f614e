"""Runs cargo on generated crates."""

import functools
import os
from pathlib import Path

import pytest

from support.libraries import shared_folder
from support.programs import run


@functools.cache
def _target_folder():
    with shared_folder("cargo") as folder:
        return os.environ.get("CARGO_TARGET_DIR") or folder


def cargo(command, *arguments, **options):
    """All crates share one target folder, so that their dependencies are compiled once."""
    quicker = ("--config", "profile.dev.debug=false", "--config", "build.incremental=false")
    return run("cargo", command, *quicker, "--target-dir", _target_folder(), *arguments, **options)


def require_target(target):
    if not Path(run("rustc", "--print", "target-libdir", "--target", target).strip()).is_dir():
        pytest.skip(f"run `rustup target add {target}`")
