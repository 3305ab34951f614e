"""The built-in curves, and `load_curve`, which takes one of their names or a file."""

import os
import re
from functools import cache
from pathlib import Path

from ecgen.curve.claims import checked_curve, trusted_curve
from ecgen.curve.formats import programs
from ecgen.curve.parameters import Curve
from ecgen.curve.reader import builtin_claims, read_claims
from ecgen.errors import InputError, excerpt
from ecgen.field.non_residue import option_non_residue
from ecgen.names import curve_advice, curve_name, curve_tables

_SUFFIXES = (".toml", ".pem", ".der", ".json", ".txt")
_FILE_NAME = re.compile(r"\.(toml|pem|der|txt|json(:.*)?)$", re.IGNORECASE)


def load_curve(name_or_path: str | os.PathLike[str], non_residue: str | None = None) -> Curve:
    """A built-in curve, or a file's curve after every check. The caller shows its `weaknesses` and `cautions`."""
    path = curve_file(name_or_path)
    curve = checked_curve(read_claims(path, non_residue)) if path else _builtin(curve_name(str(name_or_path)))
    is_given = non_residue is not None and curve.extension_degree == 2
    if is_given and option_non_residue(non_residue, curve.prime) != curve.field.non_residue:
        raise InputError(f"this curve is defined with i^2 = {curve.field.i_squared}; leave out --non-residue")
    return curve


def curve_file(name_or_path: str | os.PathLike[str]) -> Path | None:
    """The file that is meant, with any `:NAME` after it, or None for a built-in name, whatever files exist."""
    if not isinstance(name_or_path, str):
        return Path(name_or_path)
    text = name_or_path
    if curve_name(text):
        return None
    if not os.path.exists(text) and (advice := programs.advice(text)):
        raise InputError(f"{excerpt(text)}: {advice}")
    if os.path.exists(text) or os.sep in text or _FILE_NAME.search(text):
        return Path(text)
    files = (text + suffix for suffix in _SUFFIXES if os.path.isfile(text + suffix))
    advice = next((f"did you mean {file}?" for file in files), None) or curve_advice(text)
    raise InputError(f"no curve or file is named {excerpt(text)}; {advice}")


@cache
def _builtin(name: str) -> Curve:
    return trusted_curve(builtin_claims(name, curve_tables()[name]))
