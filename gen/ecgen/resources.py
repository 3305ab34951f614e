"""Finds the data folders, which lie inside the package in a wheel and at the top of a checkout."""

from pathlib import Path


def resource_folder(name: str) -> Path:
    package = Path(__file__).resolve().parent
    installed = package / name
    return installed if installed.is_dir() else package.parents[1] / name
