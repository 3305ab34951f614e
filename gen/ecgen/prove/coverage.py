"""What a finished proof covers. That follows from the symbols that were proved, and the manifest may claim no more."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from ecgen.prove.classes import CLASSES
from ecgen.prove.core.manifest import Json, StatedLibrary
from ecgen.prove.library import MANIFEST_FILE, ProofError, symbols_of
from ecgen.prove.registry import MACHINES, path_name

_EQUATIONS = {
    "weierstrass": "y^2 = x^3 + ax + b",
    "edwards": "ax^2 + y^2 = 1 + dx^2y^2",
    "montgomery": "v^2 = u^3 + Au^2 + u",
}


@dataclass(frozen=True)
class Coverage:
    """The primes, the curve and the scripts are taken from the manifest on trust, so a user must be shown them."""

    primes: dict[str, str]  # of each field, in hexadecimal
    curve: str | None
    paths: list[str]  # the kinds of processor, such as adx, for which there is any assembly
    proved: list[str]  # public functions that are proved whole on all those paths
    scripts: list[str]  # those of them that are proved against operations that the manifest lists
    only_tested: list[str]
    lacks: list[str]  # what today's libraries have and this one has not

    @classmethod
    def of(cls, json: Json, classes: Mapping[str, str]) -> "Coverage":
        """`classes` gives the class of proof (classes.py) of each symbol that was proved."""
        manifest = StatedLibrary.read(json)
        paths: dict[str, None] = {}
        versions: dict[str, set[str]] = defaultdict(set)  # the symbols of each operation
        required = []  # the symbols of each machine that the library is said to run on
        for machine in MACHINES:
            symbols = symbols_of(manifest, machine)
            for symbol, (tag, operation) in symbols.items():
                paths[path_name(tag)] = None
                versions[operation].add(symbol)
            if symbols or any(path_name(tag) in json["paths"] for tag in machine.paths):
                required.append(symbols.keys())
        proved, scripts = [], []
        for name, function in json["functions"].items():
            operation = _operation(manifest, name, function)
            own = versions[operation] - manifest.local
            if not own.issuperset(function["kernels"]):
                raise ProofError(MANIFEST_FILE, 1, name, "the manifest gives it another function's kernels")
            if not function["proved"]:
                continue
            is_everywhere = required and all(own & symbols for symbols in required)
            if not is_everywhere or not all(CLASSES[classes[symbol]].is_whole for symbol in own):
                raise ProofError(
                    MANIFEST_FILE, 1, name, "the manifest says so, but not every path has its proof"
                )
            proved.append(name)
            if manifest.has_script(operation):
                scripts.append(name)
        return cls(
            {kind: hex(field.prime) for kind, field in manifest.fields.items()},
            _spelt_curve(json["curve"]) if "curve" in json else None,
            list(paths),
            proved,
            scripts,
            [name for name in json["functions"] if name not in proved],
            list(manifest.lacks),
        )


def _operation(manifest: StatedLibrary, name: str, function: Json) -> str:
    """A public function is the operation of its own name. Only a script's may have another."""
    if "formula" not in function:
        return name.removeprefix(f"{manifest.name}_")
    operation: str = function["formula"]
    if function["kernels"] and not manifest.has_script(operation):
        raise ProofError(MANIFEST_FILE, 1, name, f"its formula {operation} is no script")
    return operation


def _spelt_curve(curve: Json) -> str:
    """The curve in words, from the numbers that the proofs used, and not from the manifest's text for people."""

    def spelt(parts: list[str]) -> str:
        numbers = [str(number) if number < 1 << 64 else hex(number) for number in (int(x, 0) for x in parts)]
        return numbers[0] if len(numbers) == 1 else f"{numbers[0]} + {numbers[1]}i"

    facts = [f"{letter} = {spelt(parts)}" for letter, parts in curve["coefficients"].items()]
    facts += [f"order {spelt([curve['order']])}", f"cofactor {curve['cofactor']}"]
    if dh := curve.get("dh"):
        facts.append(f"base u = {spelt([dh['base_u']])}")
        facts.append(
            f"a clamp that clears {dh['clamp_low_bits']} low bits and sets bit {dh['clamp_top_bit']}"
        )
    else:
        facts.append(f"generator ({', '.join(map(spelt, curve['generator']))})")
    return f"{_EQUATIONS[curve['model']]}, with {', '.join(facts)}"
