"""Reads a curve file into `CurveClaims`, refusing what is not well formed. claims.py then checks that it is true."""

import difflib
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from ecgen.curve.claims import CurveClaims, InvalidCurveError
from ecgen.curve.formats import openssl, std_curves, toml_file
from ecgen.curve.formats.document import Document
from ecgen.curve.group import hasse_interval
from ecgen.curve.models import Edwards, Equation, Montgomery, Weierstrass
from ecgen.curve.sec1 import decode_point
from ecgen.curve.spelling import spell_integer
from ecgen.errors import InputError, excerpt
from ecgen.field.element import Element, Field
from ecgen.field.expression import parse_integer, parse_rational
from ecgen.field.non_residue import option_non_residue, read_non_residue
from ecgen.field.primes import read_prime
from ecgen.text import decode

FORMAT = 1
MAX_FILE_BYTES = 1 << 20

_COMMON_KEYS = (
    "format",
    "name",
    "model",
    "prime",
    "extension_degree",
    "non_residue",
    "order",
    "cofactor",
    "x",
    "y",
)
_MODEL_KEYS = {
    "weierstrass": ("a", "b"),
    "edwards": ("a", "d"),
    "montgomery": ("A", "base_u", "clamp_low_bits", "clamp_top_bit"),
}
_USUAL_SYMBOLS = {"p": "prime", "n": "order", "r": "order", "h": "cofactor", "gx": "x", "gy": "y", "g": "x"}
_PLAIN_HEX = re.compile(r"\s*(0[xX][\s\w]+|[0-9a-fA-F]{2}:[\s\w:]+)")


def read_claims(path: Path, non_residue: str | None = None) -> CurveClaims:
    """The content decides the format. `FILE.json:NAME` picks one curve of several.

    `non_residue` is for a curve over F_{p^2} whose file gives none.
    """
    picked = None if os.path.exists(path) else re.fullmatch(r"(.+?\.json):(.*)", str(path), re.IGNORECASE)
    path, name = (Path(picked[1]), picked[2].strip() or None) if picked else (path, None)
    document = _read_document(path, name)
    claims = _KeyReader(document.values, document.places).claims(
        path.stem, path.parent, non_residue=non_residue
    )
    if document.may_omit_cofactor and claims.cofactor is None and claims.order:
        least, most = hasse_interval(claims.equation.field.size)
        if claims.order > most - least:
            return replace(claims, cofactor=most // claims.order)
    return claims


def builtin_claims(name: str, table: Mapping[str, Any]) -> CurveClaims:
    return _KeyReader(table, {"": name}).claims(name, Path())


def _read_document(path: Path, name: str | None) -> Document:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the curve file {path}: {error.strerror}") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path} is no curve file: it is larger than {MAX_FILE_BYTES} bytes")
    if openssl.is_der(data):
        return openssl.read_der(path, data)
    text = decode(data)
    if "\0" in text:
        raise InputError(f"{path} is not a text file; save it as plain UTF-8")
    # Text copied from a page or a paper brings no-break spaces along.
    text = re.sub(r"\r*\n|\r", "\n", text.lstrip("\ufeff").rstrip("\x1a")).replace("\xa0", " ")
    if not text.strip():
        raise InputError(f"{path} is empty, so the key 'model' is missing")
    if name or std_curves.is_text(text):
        return std_curves.read_text(path, text, name)
    return openssl.read_text(path, text) if openssl.is_text(text) else toml_file.read_text(path, text)


def _is_integer(text: str) -> bool:
    try:
        parse_integer(text)
    except InputError:
        return False
    return True


class _KeyReader:
    """Reads the values of one curve file's keys. Each error names the place of its key."""

    def __init__(self, values: Mapping[str, Any], places: Mapping[str, str]) -> None:
        self.values = values
        self.places = places

    def error(self, key: str, message: str, kind: type[InputError] = InputError) -> InputError:
        return kind(f"{self.places.get(key, self.places[''])}: {message}")

    def claims(self, default_name: str, folder: Path, non_residue: str | None = None) -> CurveClaims:
        self.check_format()
        model = self.model()
        self.check_keys(model)
        formulas = self.formulas(folder)
        field = self.field(self.prime(), self.degree(model), non_residue)
        equation = self.equation(model, field)
        x, y = self.generator(equation)
        base_u = self.lone_coordinate("base_u", field) if "base_u" in self.values else None
        return CurveClaims(
            self.text("name") if "name" in self.values else default_name,
            equation,
            self.integer("order"),
            self.integer("cofactor"),
            x,
            y,
            base_u,
            self.integer("clamp_low_bits"),
            self.integer("clamp_top_bit"),
            formulas,
            self.places,
        )

    def check_format(self) -> None:
        if self.integer("format") not in (None, FORMAT):
            found = excerpt(str(self.values["format"]))
            raise self.error("format", f"this ecgen reads format {FORMAT}, not {found}; upgrade ecgen")

    def model(self) -> str:
        if "model" not in self.values:
            self.check_keys(None)
        name = self.text("model")
        model = re.sub(r"^(short|twisted)[-_ ]?", "", name.casefold())
        if model not in _MODEL_KEYS:
            raise self.error("model", f"unknown model {excerpt(name)}; use {', '.join(_MODEL_KEYS)}")
        return model

    def check_keys(self, model: str | None) -> None:
        own = _MODEL_KEYS[model] if model else [key for keys in _MODEL_KEYS.values() for key in keys]
        known = dict.fromkeys([*_COMMON_KEYS, *own, "formulas"])
        for key, value in self.values.items():
            if key in known:
                continue
            spellings = {name.lower(): name for name in known} | _USUAL_SYMBOLS
            if isinstance(value, dict) and "model" in value:
                hint = "a file holds one curve, with no [heading] above its keys"
            elif close := difflib.get_close_matches(key[:40].lower(), spellings, n=1):
                hint = f"did you mean {spellings[close[0]]!r}?"
            else:
                hint = f"the keys{f' of a {model} curve' if model else ''} are {', '.join(known)}"
            raise self.error(key, f"unknown key {excerpt(key)}; {hint}")

    def required(self, key: str) -> Any:
        if key not in self.values:
            raise self.error("", f"the key {key!r} is missing")
        return self.values[key]

    def text(self, key: str) -> str:
        value = self.required(key)
        if not isinstance(value, str) or not value.strip():
            raise self.error(key, f"{key} must be a name in quotes")
        return value.strip()

    def expression(self, key: str, value: object) -> str:
        if isinstance(value, bool) or not isinstance(value, int | str):
            fix = 'write an integer, or an expression in quotes such as "2^255-19" or "4/5"'
            raise self.error(key, f"{key} cannot be {excerpt(str(value))}; {fix}")
        return spell_integer(value) if isinstance(value, int) else value

    def rational(self, key: str, value: object) -> Fraction:
        text = self.expression(key, value)
        try:
            return parse_rational(text)
        except InputError as error:
            raise self.error(key, f"{key}: {error}") from None

    def integer(self, key: str) -> int | None:
        if key not in self.values:
            return None
        value = self.rational(key, self.values[key])
        if value.denominator != 1:
            raise self.error(key, f"{key} must be an integer, not a fraction")
        return value.numerator

    def prime(self) -> int:
        text = self.expression("prime", self.required("prime"))
        try:
            return read_prime(text)
        except InputError as error:
            kind = InvalidCurveError if _is_integer(text) else InputError
            raise self.error("prime", f"prime: {error}", kind) from None

    def degree(self, model: str) -> int:
        degree = self.integer("extension_degree")
        if degree not in (None, 1, 2):
            raise self.error("extension_degree", "extension_degree must be 1 or 2")
        if degree == 2 and model == "montgomery":
            cause = "Montgomery curves are over F_p only; give the curve in Edwards or Weierstrass form"
            raise self.error("extension_degree", cause)
        return degree or 1

    def field(self, prime: int, degree: int, fallback: str | None) -> Field:
        if "non_residue" not in self.values:
            return Field(prime, degree, option_non_residue(fallback, prime) if degree == 2 else None)
        if degree == 1:
            raise self.error("non_residue", "non_residue is i^2 in F_{p^2}, so it needs extension_degree = 2")
        text = self.expression("non_residue", self.values["non_residue"])
        try:
            return Field(prime, degree, read_non_residue(text, prime))
        except InputError as error:
            raise self.error("non_residue", f"non_residue: {error}") from None

    def element(self, key: str, field: Field) -> Element:
        value = self.required(key)
        if isinstance(value, list) and field.degree == 1:
            raise self.error(key, f"{key} is a list; [real, imaginary] needs extension_degree = 2")
        if isinstance(value, list) and len(value) != 2:
            raise self.error(key, f"{key} must have two parts, [real, imaginary], not {len(value)}")
        parts = [self.rational(key, part) for part in (value if isinstance(value, list) else [value])]
        if any(part.denominator % field.prime == 0 for part in parts):
            raise self.error(key, f"{key} has a denominator that is 0 modulo p")
        return field(*parts)

    def generator(self, equation: Equation) -> tuple[Element | None, Element | None]:
        field = equation.field
        y = self.element("y", field) if "y" in self.values else None
        if "x" not in self.values:
            if y is not None:
                raise self.error("y", "the key 'x' is missing: give x and y, x alone, or neither")
            return None, None
        number = self.pasted_number("x", field)
        if number and isinstance(equation, Weierstrass) and (point := decode_point(number, equation)):
            if y is not None and y != point[1]:
                raise self.error(
                    "y", "x is a whole point, encoded as in SEC 1, and has another y; leave y out"
                )
            return point
        return self.element("x", field) if y is not None else self.lone_coordinate("x", field), y

    def pasted_number(self, key: str, field: Field) -> int | None:
        """The value, if it is a bare number over F_p, and so may be pasted bytes. If p < 2^64, only hex counts."""
        value = self.values[key]
        is_long = isinstance(value, int) or str(value).isdecimal()
        if field.degree == 1 and (_PLAIN_HEX.fullmatch(str(value)) or (is_long and field.prime >> 64)):
            return self.integer(key)
        return None

    def lone_coordinate(self, key: str, field: Field) -> Element:
        """Reads a coordinate that no y confirms. It takes care, as half of all misread values are some other point."""
        number, size = self.pasted_number(key, field) or 0, (field.prime.bit_length() + 7) // 8
        if number >> 8 * size > 0:
            cause = f"{key} is longer than the {size} bytes of p"
            raise self.error(key, f"{cause}; give the coordinate alone, without a prefix or y")
        if size > 8 and number > 0 and number % (1 << 8 * (size - 2)) == 0:
            meant = int.from_bytes(number.to_bytes(size), "little")
            cause = f"{key} looks like the little-endian bytes of {meant}; write {key} = {meant}"
            raise self.error(key, f"{cause}, or if the large number is meant, an expression such as 9*2^248")
        return self.element(key, field)

    def equation(self, model: str, field: Field) -> Equation:
        if model == "montgomery":
            return Montgomery(self.element("A", field), field(1))
        if model == "edwards":
            return Edwards(self.element("a", field), self.element("d", field))
        return Weierstrass(self.element("a", field), self.element("b", field))

    def formulas(self, folder: Path) -> dict[str, Path]:
        table = self.values.get("formulas", {})
        if not isinstance(table, dict):
            raise self.error("formulas", 'formulas must be a table: [formulas], then role = "script.mpl"')
        scripts = {}
        for role, name in table.items():
            key = f"formulas.{role}"
            if role in _COMMON_KEYS or any(role in keys for keys in _MODEL_KEYS.values()):
                raise self.error(key, f"{role} stands below [formulas]; move it above that line")
            if not isinstance(name, str) or "\0" in name:
                raise self.error(key, f"the formula {excerpt(role)} must be a file name in quotes")
            script = folder / name.replace("\\", "/")
            if not os.path.isfile(script):
                raise self.error(key, f"the formula {excerpt(role)}: there is no file {script}")
            scripts[role] = script.resolve()
        return scripts
