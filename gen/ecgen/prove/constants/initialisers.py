"""Checks that elements are stored as `--layout` promises, and that the header's initialiser macros fit the manifest."""

import re

from ecgen.prove.constants.expected import stored_words
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedLibrary
from ecgen.prove.core.words import WORD
from ecgen.prove.group.affine import FieldNumber

_MACRO = re.compile(r"^#define (\w+)((?:/\*.*?\*/|\\\r?\n|[^\n])*)", re.MULTILINE)
_FILLER = re.compile(r"/\*.*?\*/|[\s\\{},]")
_WORD = re.compile(r"0x[0-9a-f]{1,16}")


def check_layouts(manifest: StatedLibrary) -> None:
    """A public layout fixes the Montgomery factor, and the bound p - 1, which every function is then proved to keep."""
    asked = manifest.json["arguments"].get("layout", "private")
    for name, field in manifest.fields.items():
        montgomery_r = {"montgomery": 1 << 64 * field.limbs, "plain": 1}.get(asked)
        if asked != "private" and (field.montgomery_r, field.bound) != (montgomery_r, field.prime - 1):
            raise NotProved(f"the manifest's radix and bound for {name} are not those of the layout {asked}")


def check_initialisers(manifest: StatedLibrary, header: str) -> None:
    expected = {f"{manifest.name.upper()}_{name}": words for name, words in _expected(manifest).items()}
    for macro in _MACRO.finditer(header):
        if macro[1] in expected:
            items = _FILLER.sub(" ", macro[2]).split()
            if not all(map(_WORD.fullmatch, items)) or [int(x, 0) for x in items] != expected[macro[1]]:
                line = header.count("\n", 0, macro.start()) + 1
                raise NotProved(f"{macro[1]} is not what the manifest gives", line)


def _expected(manifest: StatedLibrary) -> dict[str, list[int]]:
    expected = {}
    for kind, field in manifest.fields.items():
        expected[f"{kind.upper()}_ZERO"] = stored_words([FieldNumber(field, 0)])
        expected[f"{kind.upper()}_ONE"] = stored_words([FieldNumber(field, 1)])
        if field.degree == 1:
            expected[f"{kind.upper()}_MODULUS"] = [
                field.prime >> 64 * i & WORD - 1 for i in range(field.limbs)
            ]
    for name, element in manifest.json.get("elements", {}).items():
        expected[name] = stored_words([FieldNumber.read(manifest.fields[element["type"]], element["parts"])])
    return {f"{name}_WORDS": value for name, value in expected.items()} | expected
