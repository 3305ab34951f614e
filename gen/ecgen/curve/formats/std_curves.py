"""The JSON of the std-curves database: one curve, a list of them, or a category with its "curves"."""

import json
import re
from pathlib import Path
from typing import Any

from ecgen import names
from ecgen.curve.formats.document import Document
from ecgen.errors import InputError, did_you_mean, errors_about, excerpt
from ecgen.field.expression import parse_integer

_NAMES_SHOWN = 100


def is_text(text: str) -> bool:
    """Whether it starts like JSON. A comment or a code fence may stand above, and then the error speaks of JSON."""
    return re.match(r"\s*(?:(?://|```).*\s*)?(\{|\[\s*[{\]])", text) is not None


def read_text(path: Path, text: str, name: str | None) -> Document:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from None
    entries = content.get("curves", [content]) if isinstance(content, dict) else content
    if not isinstance(entries, list) or not entries or not all(isinstance(entry, dict) for entry in entries):
        raise InputError(f"{path} holds no curve in the form of std-curves")
    place = f"{path}:{name}" if name else str(path)
    try:
        entry = _pick(path, entries, name)
        return Document(_keys(entry, place), {"": place})
    except KeyError as error:
        raise InputError(f"{place} is not in the form of std-curves: the key {error} is missing") from None
    except (TypeError, AttributeError):
        raise InputError(f"{place} is not in the form of std-curves: a value has the wrong type") from None


def _pick(path: Path, entries: list[dict[str, Any]], name: str | None) -> dict[str, Any]:
    if name is None and len(entries) == 1:
        return entries[0]
    known = [entry["name"] for entry in entries]
    listed = ", ".join(known[:_NAMES_SHOWN]) + (", ..." if len(known) > _NAMES_SHOWN else "")
    if name is None:
        raise InputError(
            f"{path} holds {len(known)} curves; pick one, as in {path}:{known[0]}. It has {listed}"
        )
    key = names.name_key(name.rpartition("/")[2])
    found = (
        [entry for entry in entries if entry["name"] == name]
        or [entry for entry in entries if names.name_key(entry["name"]) == key]
        or [entry for entry in entries if key in _alias_keys(entry)]
    )
    if len(found) > 1:
        raise InputError(f"{path} holds {len(found)} curves named {excerpt(name)}; remove all but one")
    if not found:
        hint = did_you_mean(name, known, cutoff=0.8)
        raise InputError(f"{path} has no curve named {excerpt(name)}; {hint}It has {listed}")
    return found[0]


def _alias_keys(entry: dict[str, Any]) -> list[str]:
    return [names.name_key(alias.rpartition("/")[2]) for alias in entry.get("aliases") or ()]


def _keys(entry: dict[str, Any], place: str) -> dict[str, Any]:
    values = _field_keys(_member(entry, "field", dict, place), place)
    values |= _equation_keys(_member(entry, "form", str, place), _member(entry, "params", dict, place), place)
    values |= {key: entry[key] for key in ("name", "order", "cofactor") if entry.get(key)}
    generator = _member(entry, "generator", dict, place) if entry.get("generator") else {"x": None}
    if "x" not in generator:
        raise InputError(f"{place}: the generator has no key 'x'")
    return values | {key: value for key in "xy" if (value := _element(generator.get(key)))}


def _member(parent: dict[str, Any], key: str, kind: type, place: str) -> Any:
    if not isinstance(parent[key], kind):
        wanted = "text in quotes" if kind is str else "an object in braces"
        raise InputError(f"{place}: {key!r} has the wrong type; it must be {wanted}")
    return parent[key]


def _field_keys(field: dict[str, Any], place: str) -> dict[str, Any]:
    kind = _member(field, "type", str, place).strip().capitalize()
    if kind not in ("Prime", "Binary", "Extension"):
        raise InputError(f"{place}: unknown type of field {excerpt(field['type'])}; use Prime or Extension")
    if kind == "Prime":
        return {"prime": field["p"]}
    if kind == "Binary":
        raise InputError(f"{place}: the curve {names.BINARY_FIELD}")
    terms = {term["power"]: _integer(term["coeff"], place) for term in field["poly"]}
    if field["degree"] != 2 or terms.get(2) != 1 or terms.get(1):
        raise InputError(f"{place}: of the extension fields, ecgen has only F_p[i] with i^2 in F_p")
    return {"prime": field["base"], "extension_degree": 2, "non_residue": -terms[0]}


def _equation_keys(form: str, parameters: dict[str, Any], place: str) -> dict[str, Any]:
    given = {key: _element(value) for key, value in parameters.items()}
    if form == "Weierstrass":
        return {"model": "weierstrass", "a": given["a"], "b": given["b"]}
    if form == "TwistedEdwards":
        return {"model": "edwards", "a": given["a"], "d": given["d"]}
    if form == "Edwards":
        _require_one(
            given["c"], "an Edwards curve needs c = 1; divide x and y by c, and multiply d by c^4", place
        )
        return {"model": "edwards", "a": 1, "d": given["d"]}
    if form == "Montgomery":
        _require_one(given["b"], "a Montgomery curve needs B = 1; give it in another form", place)
        return {"model": "montgomery", "A": given["a"]}
    raise InputError(
        f"{place}: unknown form {excerpt(form)}; ecgen has Weierstrass, Edwards and Montgomery curves"
    )


def _require_one(value: Any, cause: str, place: str) -> None:
    parts = value if isinstance(value, list) else [value, 0]
    if [_integer(part, place) for part in parts] != [1, 0]:
        raise InputError(f"{place}: {cause}")


def _element(value: Any) -> Any:
    """A number as it is written, or [real, imaginary]."""
    if not isinstance(value, dict):
        return value
    if "raw" in value:
        return value["raw"]
    terms = {term["power"]: term["coeff"] for term in value["poly"]}
    return [terms.pop(0, 0), terms.pop(1, 0), *terms.values()]


def _integer(value: Any, place: str) -> int:
    with errors_about(place):
        return parse_integer(str(value))
