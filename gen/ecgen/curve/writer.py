"""Writes the file of a curve that a search has found."""

import os
from collections.abc import Sequence
from pathlib import Path

from ecgen.curve.parameters import Curve, default_clamp_low_bits
from ecgen.curve.reader import FORMAT
from ecgen.curve.spelling import spell_integer, toml_element, toml_number
from ecgen.errors import InputError
from ecgen.field.shape import shape_of
from ecgen.writing import write_file

BANNER = "# A curve file written by ecgen."


def format_curve(curve: Curve, comments: Sequence[str] = ()) -> str:
    """The text of its file. That has no formulas, and no name: the file's stem gives one."""
    values = {
        "format": str(FORMAT),
        "model": f'"{curve.model}"',
        "prime": f'"{shape_of(curve.prime).spelling}"',
    }
    if curve.extension_degree == 2:
        values["extension_degree"] = "2"
    if curve.field.non_residue:
        values["non_residue"] = toml_number(spell_integer(curve.field.non_residue))
    values |= {key: toml_element(value) for key, value in curve.equation.coefficients.items()}
    values["order"] = toml_number(spell_integer(curve.order))
    values["cofactor"] = toml_number(spell_integer(curve.cofactor))
    values["x"], values["y"] = map(toml_element, curve.generator.xy)
    if dh := curve.dh:
        for key, value, default in (
            ("base_u", dh.base_u, curve.generator.xy[0].real),
            ("clamp_low_bits", dh.clamp_low_bits, default_clamp_low_bits(curve.prime, curve.point_count)),
            ("clamp_top_bit", dh.clamp_top_bit, curve.prime.bit_length() - 1),
        ):
            if value != default:
                values[key] = toml_number(spell_integer(value))
    lines = [BANNER, *(f"# {comment}" for comment in comments), *(f"{k} = {v}" for k, v in values.items())]
    return "\n".join(lines) + "\n"


def check_writable(path: Path, force: bool = False) -> None:
    """Refuses what `write_curve` would, so that a long search can ask before it starts."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"cannot write {path}: it is not a regular file; name a file such as curve.toml")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"cannot write {path}: {folder} is not a writable folder")
        if path.exists() and not force and not path.read_bytes().startswith(BANNER.encode()):
            raise InputError(f"{path} is in the way, and ecgen did not write it; move it, or give --force")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def write_curve(curve: Curve, path: Path, comments: Sequence[str] = (), force: bool = False) -> None:
    check_writable(path, force)
    write_file(path, format_curve(curve, comments))
