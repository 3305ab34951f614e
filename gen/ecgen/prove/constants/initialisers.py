"""Holds a public layout's plan to its definition, and the header's initialisers to the manifest."""

import re

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedLibrary

_MACRO = re.compile(r"^#define (\w+)((?:/\*.*?\*/|\\\r?\n|[^\n])*)", re.MULTILINE)
_FILLER = re.compile(r"/\*.*?\*/|[\s\\{},]")
_WORD = re.compile(r"0x[0-9a-f]{1,16}")


def check_layouts(manifest: StatedLibrary) -> None:
    """Checks that a public layout has its radix, and the bound p - 1, which every function is then proved to keep."""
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
    def words(kind: str, integers: list[int]) -> list[int]:
        return [x >> 64 * i & (1 << 64) - 1 for x in integers for i in range(manifest.fields[kind].limbs)]

    def stored(kind: str, parts: list[int]) -> list[int]:
        field = manifest.fields[kind]
        return words(kind, [part * field.montgomery_r % field.prime for part in parts[: field.degree]])

    expected = {}
    for kind, field in manifest.fields.items():
        expected[f"{kind.upper()}_ZERO"] = stored(kind, [0, 0])
        expected[f"{kind.upper()}_ONE"] = stored(kind, [1, 0])
        if field.degree == 1:
            expected[f"{kind.upper()}_MODULUS"] = words(kind, [field.prime])
    for name, element in manifest.json.get("elements", {}).items():
        expected[name] = stored(element["type"], [int(part, 0) for part in element["parts"]])
    return {f"{name}_WORDS": value for name, value in expected.items()} | expected
