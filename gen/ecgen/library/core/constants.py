"""`--constant`: elements that the header and the bindings name."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction

from ecgen.errors import InputError, errors_about, excerpt
from ecgen.field.expression import bits
from ecgen.field.plan import FieldType
from ecgen.formula.expand import residue
from ecgen.script.constants import parse_constant

_MOST_SPELT_BITS = 64


@dataclass(frozen=True)
class NamedElement:
    name: str  # in upper case, without the prefix
    field: FieldType
    parts: tuple[int, ...]  # below p
    spelling: str


def read_constants(options: Iterable[str], fields: Mapping[str, FieldType]) -> list[NamedElement]:
    found: dict[str, tuple[str, NamedElement]] = {}
    for option in options:
        match = re.fullmatch(r"\s*([A-Za-z_][A-Za-z0-9_]{0,63})\s*:?=(.*)", option, re.DOTALL)
        if not match:
            raise InputError(
                f"--constant {excerpt(option)}: write NAME=VALUE, such as b=7, with a short C identifier as NAME"
            )
        with errors_about(f"--constant {match[1]}"):
            element = _element(match[1].upper(), match[2].strip(), fields)
        name, first = found.setdefault(element.name, (match[1], element))
        if name != match[1]:
            raise InputError(f"--constant {name} and {match[1]} clash, as both are written in upper case")
        if first.parts != element.parts:
            raise InputError(f"--constant gives {name} two different values")
    return [element for _, element in found.values()]


def _element(name: str, text: str, fields: Mapping[str, FieldType]) -> NamedElement:
    value, prime = parse_constant(text), fields["fe"].plan.prime
    is_pair = text.startswith("[") and "," in text
    if is_pair and "fe2" not in fields:
        raise InputError("[re, im] lies in F_{p^2}, so it needs --ext 2")
    parts = (value.real, value.imaginary)[: 1 + is_pair]
    if any(part.denominator % prime == 0 for part in parts):
        raise InputError("its denominator is 0 mod p")
    spelling = ",".join(_spell(part, prime) for part in parts)
    residues = tuple(residue(part, prime) for part in parts)
    if is_pair:
        return NamedElement(name, fields["fe2"], residues, f"[{spelling}]")
    return NamedElement(name, fields["fe"], residues, spelling)


def _spell(value: Fraction, prime: int) -> str:
    if bits(value) > _MOST_SPELT_BITS:
        value = Fraction(residue(value, prime))
    return hex(value.numerator) if bits(value) > _MOST_SPELT_BITS else str(value)
