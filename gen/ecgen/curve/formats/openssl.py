"""OpenSSL's curve parameters (ECParameters of SEC 1): PEM, DER, or the text of `openssl ecparam -text`."""

import base64
import re
from pathlib import Path
from typing import Any

from ecgen import names
from ecgen.curve.formats.document import Document
from ecgen.errors import InputError, excerpt

_BLOCK = re.compile(r"^[ \t]*-+ ?BEGIN ([A-Z0-9 ]+?) ?-+([^-]*)(-+ ?END)?", re.MULTILINE)
_LABEL = re.compile(
    r"^[ \t]*(Field Type|Prime|A|B|Generator|Order|Cofactor|Seed|ASN1 OID|NIST CURVE)(?: \(\w+\))?:",
    re.MULTILINE,
)
# An object identifier; or a sequence that starts with a version or, as keys and certificates do, a sequence.
_DER_START = re.compile(rb"\x06|\x30(?:[\x00-\x7f]|\x81.|\x82..)(?:\x02\x01|\x30.\x06|\x30\x82)", re.DOTALL)
_KEYS = {"Prime": "prime", "A": "a", "B": "b", "Generator": "x", "Order": "order", "Cofactor": "cofactor"}


def is_der(data: bytes) -> bool:
    return _DER_START.match(data) is not None


def is_text(text: str) -> bool:
    return bool(_BLOCK.search(text)) or any(m[1] in ("Field Type", "ASN1 OID") for m in _LABEL.finditer(text))


def read_text(path: Path, text: str) -> Document:
    blocks = list(_BLOCK.finditer(text))
    parameters = [block for block in blocks if block[1] in ("EC PARAMETERS", "SM2 PARAMETERS")]
    if len(parameters) > 1:
        raise InputError(f"{path} holds {len(parameters)} curves; save the one that you want by itself")
    if parameters:
        try:
            data = base64.b64decode("".join(parameters[0][2].split()), validate=True)
        except ValueError:
            raise InputError(f"{path} is damaged or cut short: its PEM block is not base64") from None
        return read_der(path, data)
    if not blocks or _LABEL.search(text):
        return _read_listing(path, text[: blocks[0].start()] if blocks else text)
    kind = blocks[0][1]
    if not kind.endswith("KEY"):
        raise InputError(f"{path} holds a PEM block of {excerpt(kind)}, not of EC PARAMETERS")
    export = f"openssl ec{' -pubin' if 'PUBLIC' in kind else ''} -in KEY -param_out -out curve.pem"
    raise InputError(f"{path} is a key, not a curve; `{export}` writes its curve")


def read_der(path: Path, data: bytes) -> Document:
    from asn1crypto.keys import ECDomainParameters  # slow to load

    try:
        choice = ECDomainParameters.load(data, strict=True)
        if choice.name == "named":
            return _named(path, choice.chosen.dotted, choice.native)
        if choice.chosen["field_id"]["field_type"].native != "prime_field":
            raise InputError(f"{path}: the curve {names.BINARY_FIELD}")
        found = choice.native
        prime, order = found["field_id"]["parameters"], found["order"]
        a, b, generator = (f"0x0{v.hex()}" for v in (found["curve"]["a"], found["curve"]["b"], found["base"]))
        values = {"model": "weierstrass", "prime": prime, "a": a, "b": b, "x": generator, "order": order}
        if cofactor := found["cofactor"]:
            values["cofactor"] = cofactor
    except (ValueError, TypeError, KeyError):
        fix = "`openssl ec -in KEY -param_out` writes the curve of a key"
        raise InputError(f"{path} is damaged or cut short, or holds no EC parameters; {fix}") from None
    return Document(values, {"": str(path)}, may_omit_cofactor=True)


def _read_listing(path: Path, text: str) -> Document:
    labels = list(_LABEL.finditer(text))
    entries, places = {}, {"": str(path)}
    for label, end in zip(labels, [*(following.start() for following in labels[1:]), len(text)], strict=True):
        if label[1] in entries:
            raise InputError(f"{path} gives {label[1]} twice; save the curve that you want by itself")
        entries[label[1]] = text[label.end() : end].strip().partition("\n\n")[0]
        line = text.count("\n", 0, label.start()) + 1
        places[_KEYS.get(label[1], label[1])] = f"{path}:{line}:1"
    if name := entries.get("ASN1 OID"):
        return _named(path, name, name)
    if not entries.get("Field Type", "").startswith("prime"):
        raise InputError(f"{path}: the curve {names.BINARY_FIELD}")
    if missing := [label for label in _KEYS if label not in entries and label != "Cofactor"]:
        raise InputError(f"{path} is cut short: it has no line that starts with {missing[0]}")
    values: dict[str, Any] = {key: entries[label] for label, key in _KEYS.items() if label in entries}
    return Document({"model": "weierstrass", **values}, places, may_omit_cofactor=True)


def _named(path: Path, identifier: str, label: str) -> Document:
    if name := names.curve_name(identifier):
        return Document({"name": name, **names.curve_tables()[name]}, {"": str(path)})
    if names.is_binary_curve(label):
        raise InputError(f"{path}: the curve {label} {names.BINARY_FIELD}")
    source = f"-name {name}" if (name := names.openssl_name(label)) else "-in FILE"
    export = f"openssl ecparam {source} -param_enc explicit -out explicit.pem"
    cause = f"only names the curve {excerpt(label)}, which is not built in"
    raise InputError(f"{path} {cause}; `{export}` writes its parameters")
