"""Finds the constants and the sizes in a library's header, C and Go, and checks them against the manifest."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ecgen.prove.constants.expected import checks_of
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import Json, StatedFormula, StatedLibrary

_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_DEFINITION = re.compile(r"\bconst\s+(\w+)\s+(\w+)\s*(?:\[[^\]]*\]\s*)*=\s*(\{[^;]*\})\s*;")
_NUMBER = re.compile(r"0[xX][0-9a-fA-F]{1,16}|0|[1-9][0-9]{0,19}")
# How the C declares the space for a *record*: a point, in the form in which vector kernels keep it.
_SPACES = {
    "a sum": r"uint64_t words\[(\d+) \+ \d+\]; \} (?:parked_sum|lane_space);",
    "an entry": r"uint64_t (?:lifted\[|words\[PARTS \* NAF_ENTRIES \* )(\d+)",
}


def _line(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


@lru_cache(maxsize=2)
def _code(text: str) -> str:
    return _COMMENT.sub(lambda comment: " " + "\n" * comment[0].count("\n"), text)


def check_prime(manifest: StatedLibrary, text: str) -> None:
    """Checks the banner's line on the prime. Nothing else tells apart the C of two primes of one length."""
    stated = re.search(r"Made for the prime (0x[0-9a-f]+)\.", text)
    if stated is None:
        raise NotProved("its banner has lost the line that says which prime it was made for", 1)
    if int(stated[1], 0) != manifest.fields["fe"].prime:
        raise NotProved("it was made for another prime than the assembly", _line(text, stated.start()))


def check_sizes(manifest: StatedLibrary, header: str) -> None:
    code = _code(header)
    for name, field in manifest.fields.items():
        for unit, size in (("LIMBS", field.limbs), ("BYTES", field.part_bytes)):
            macro, wanted = f"{manifest.name}_{name}_{unit}".upper(), size * field.degree
            for found in re.finditer(rf"^#define {re.escape(macro)} +(.*?)\s*$", code, re.MULTILINE):
                if found[1] != str(wanted):
                    raise NotProved(f"{macro} must be {wanted}", _line(code, found.start()))


def check_constants(manifest: StatedLibrary, source: str) -> None:
    code, checks, defined = _code(source), checks_of(manifest), set()
    for found in _DEFINITION.finditer(code):
        kind, name = found[1].removeprefix(f"{manifest.name}_"), found[2].removeprefix("inner_")
        if check := checks.get((kind, name)) or checks.get(("", name)):
            items = re.findall(r"[^\s,{}]+", found[3])
            if not all(map(_NUMBER.fullmatch, items)):
                raise NotProved(
                    f"{name} holds something other than plain numbers", _line(code, found.start())
                )
            if not check([int(item, 0) for item in items]):
                raise NotProved(
                    f"{name} is not what the manifest's prime and curve give", _line(code, found.start())
                )
            defined.add(name)
    # A short name such as xy also serves for parameters, so only the others must have been seen.
    for name in sorted({name for _, name in checks if "_" in name} - defined):
        # The C file renames a constant if a public function has its name.
        spelt = f"inner_{name}" if name in manifest.json["functions"] else name
        # The look-behind comes last, because a pattern that starts with plain text is found much sooner.
        if used := re.search(rf"{spelt}\b(?<![\w.>]{spelt})", code):
            raise NotProved(
                f"{name} is used, but its definition is not understood", _line(code, used.start())
            )


def stamps_of(manifest: StatedLibrary, header: str) -> set[str]:
    """The symbol that marks an assembly file as this header's. Earlier releases had none."""
    found = re.findall(r"^#define ECGEN_STAMP_([0-9a-f]+)", header, re.MULTILINE)
    return {f"{manifest.name}_stamp_{stamp}" for stamp in found}


def check_go_tables(manifest: StatedLibrary, source: str) -> None:
    """Checks a Go package's own copy of the comb's table."""
    code = _code(source)
    if "value_comb_table" not in code:
        return
    found = re.findall(r"^var value_comb_table = \[\d+\]uint64\{([^{}]*)\}$", code, re.MULTILINE)
    items = re.findall(r"[^\s,]+", found[0]) if len(found) == 1 else [""]
    is_right = checks_of(manifest)["", "comb_table"]
    if not all(map(_NUMBER.fullmatch, items)) or not is_right([int(item, 0) for item in items]):
        line = _line(code, code.index("value_comb_table"))
        raise NotProved("value_comb_table is not what the manifest's prime and curve give", line)


def check_lane_space(manifest: StatedLibrary, source: str) -> None:
    """A vector kernel may fill as many words as the manifest gives its record, so C must hand it that many."""
    code, exported = _code(source), set(manifest.symbols) - manifest.local
    for path, loops in manifest.json.get("lanes", {}).items():
        for name, loop in loops.items():
            for operation, what, words in _records_held_by_c(manifest, name, loop):
                declared = min(map(int, re.findall(_SPACES[what], code)), default=0)
                if manifest.symbol(path, operation) in exported and declared < words:
                    raise NotProved(
                        f"the space for {what} in lanes is smaller than the {words} words of the {path} kernels"
                    )


def _records_held_by_c(manifest: StatedLibrary, name: str, loop: Json) -> Iterator[tuple[str, str, int]]:
    """Yields each record that the C has space for: the operation that makes it, its key in _SPACES, and its words."""
    if loop["kind"] == "four_lanes":
        yield f"lanes_{name}_enter", "a sum", loop["words"]
    steps = loop.get("steps", {})
    for step, operation, what in (("park", "stretch_enter", "a sum"), ("lift", "stretch_lift", "an entry")):
        if "park" in steps and step in steps:
            record = loop["records"][steps[step]["result"]]
            parts = len(StatedFormula.read(record["hold"]).inputs) * manifest.fields[loop["field"]].degree
            yield operation, what, parts * record["part_words"]
