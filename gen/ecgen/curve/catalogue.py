"""The built-in curves, and `load_curve`, which takes one of their names or a file."""

import difflib
import os
import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ecgen.curve.claims import checked_curve, trusted_curve
from ecgen.curve.parameters import Curve
from ecgen.curve.reader import builtin_claims, read_claims
from ecgen.errors import InputError, excerpt

_ALIASES = {
    "x25519": "curve25519",
    "x448": "curve448",
    "edwards25519": "ed25519",
    "edwards448": "ed448",
    "prime256v1": "p256",
    "secp256r1": "p256",
    "secp384r1": "p384",
    "secp521r1": "p521",
}


@dataclass(frozen=True)
class Entry:
    """What a listing shows, without the cost of loading the curve."""

    name: str
    model: str
    prime: str
    extension_degree: int
    cofactor: int
    source: str


def load_curve(name_or_path: str | os.PathLike[str]) -> Curve:
    """A built-in curve, or a file's curve after every check. Its `warnings` are the caller's to show."""
    path = curve_file(name_or_path)
    return checked_curve(read_claims(path)) if path else _builtin(_known_names()[_key(str(name_or_path))])


def curve_file(name_or_path: str | os.PathLike[str]) -> Path | None:
    """The file that is meant, or None for a built-in curve. A name wins over a file of that name."""
    if not isinstance(name_or_path, str):
        return Path(name_or_path)
    text, names = name_or_path, _known_names()
    if _key(text) in names:
        return None
    if os.path.exists(text) or os.sep in text or text.lower().endswith(".toml"):
        return Path(text)
    close = difflib.get_close_matches(_key(text[:40]), names, n=1, cutoff=0.5)
    guess = f"{text}.toml" if os.path.isfile(f"{text}.toml") else names[close[0]] if close else None
    hint = f"did you mean {guess}? " if guess else ""
    raise InputError(f"no curve or file is named {excerpt(text)}; {hint}`ecgen list` shows the names")


def catalogue() -> list[Entry]:
    return [
        Entry(
            name, row["model"], row["prime"], row.get("extension_degree", 1), row["cofactor"], row["source"]
        )
        for name, row in _tables().items()
    ]


@cache
def _tables() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_name("catalogue.toml").read_text(encoding="utf-8"))


@cache
def _builtin(name: str) -> Curve:
    return trusted_curve(builtin_claims(name, {k: v for k, v in _tables()[name].items() if k != "source"}))


def _known_names() -> dict[str, str]:
    return {_key(name): name for name in _tables()} | _ALIASES


def _key(name: str) -> str:
    return re.sub(r"[-_\s]", "", name.lower())
