"""The statement that is proved, as manifest.json gives it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ecgen.prove.core.memory import Role, SpecifiedArgument

Json = Mapping[str, Any]

# A manifest's `lacks` lists what its release did not have. These excuse it from a check. `ecgen prove` prints them.
NO_DIGESTS = "the digests that show an edit of its C, build files and bindings"
NO_ROUTINES = "the proofs of inversion, powers, square roots, byte conversion and key exchange"
NO_STACK_PROBES = "the probes that keep a large frame from skipping the stack's guard page"
NO_CHECKED_CONSTANTS = "the check of the constants in its C"


@dataclass(frozen=True)
class StatedAbi:
    """The rules for registers and the stack that a library adds to its platform's calling convention."""

    reserved: tuple[str, ...] = ()
    keep_frame_pointer: bool = False
    has_guard_page: bool = False  # under the stack, so a large frame must touch each of its pages in turn


@dataclass(frozen=True)
class StatedField:
    """An element x is stored in `limbs` words, as a number up to `bound` that is congruent to x * `montgomery_r`."""

    prime: int
    limbs: int
    montgomery_r: int  # the manifest calls it radix
    bound: int
    degree: int = 1
    karatsuba: bool = False
    i_squared: int = 0

    @classmethod
    def read(cls, plan: Json) -> "StatedField":
        prime, montgomery_r, bound = (int(plan[key], 0) for key in ("prime", "radix", "bound"))
        extension = (plan["product"] == "karatsuba", plan["i_squared"]) if plan["degree"] == 2 else (False, 0)
        return cls(prime, plan["limbs"], montgomery_r, bound, plan["degree"], *extension)

    @property
    def part_bytes(self) -> int:
        """The length of an encoded element of F_p."""
        return -(-self.prime.bit_length() // 8)

    def argument(self, name: str, role: Role, count: int = 1) -> SpecifiedArgument:
        """For this many elements."""
        return SpecifiedArgument(name, role, self.limbs, self.bound, count * self.degree, modulus=self.prime)


@dataclass(frozen=True)
class StatedState:
    """The array that a formula such as a ladder's step updates in place: `elements` values up to `bound`.

    The kernel also takes a secret bit. The formula's inputs are the elements, and then one of each pair of positions
    in `picks`: the first if the bit is 0. Its outputs replace the last elements.
    """

    bound: int
    elements: int
    picks: tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class StatedFormula:
    """A *script*, a formula in ecgen's language. Its values are numbered, inputs first; each operation makes the next.

    An operation is text such as `mul 0 2`, or `const 3 0` with a constant's two parts. `results` numbers the outputs.
    """

    field: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    operations: tuple[str, ...]
    results: tuple[int, ...]
    state: StatedState | None = None

    @classmethod
    def read(cls, entry: Json) -> "StatedFormula":
        state = None
        if "state_bound" in entry:
            shape = entry["state"]
            picks = tuple((first, second) for first, second in shape["picks"])
            state = StatedState(int(entry["state_bound"], 0), shape["elements"], picks)
        inputs, outputs = (_value_names(entry, role) for role in ("input", "output"))
        return cls(
            entry["field"], inputs, outputs, tuple(entry["operations"]), tuple(entry["results"]), state
        )


def _value_names(entry: Json, role: str) -> tuple[str, ...]:
    if "arguments" not in entry:
        return tuple(entry.get(f"{role}s", ()))
    return tuple(port["name"] for port in ports_of_values(entry["arguments"], role))


def ports_of_values(ports: Sequence[Json], role: str) -> Iterator[Json]:
    """The argument that holds each input, or each output, of a script. A list comes once for each element."""
    for port in ports:
        if port["role"] == role:
            yield from [port] * (port["length"] if port["kind"] in ("element", "base") else 1)


@dataclass(frozen=True)
class SharedContract:
    """A shared kernel's arguments, the output first. Their bounds are not trusted: it and each call must meet them."""

    field: str
    arguments: tuple[SpecifiedArgument, ...]

    @classmethod
    def read(cls, kernel: Json) -> "SharedContract":
        pairs = zip(map(str.split, kernel["arguments"]), kernel["contract"]["bounds"], strict=True)
        arguments = (
            SpecifiedArgument(name, "input" if index else "output", int(words), int(bound, 0))
            for index, ((_, name, words), bound) in enumerate(pairs)
        )
        return cls(kernel["contract"]["field"], tuple(arguments))


@dataclass(frozen=True)
class StatedLibrary:
    name: str
    abi: StatedAbi
    fields: Mapping[str, StatedField]  # by the name of their type: fe, fe2 or scalar
    formulas: Mapping[str, StatedFormula]
    symbols: tuple[str, ...]
    routines: frozenset[str]  # the symbols that loop and call; the others are kernels, with no branches
    local: frozenset[str]  # those that only the assembly calls
    contracts: Mapping[str, SharedContract]  # of the *shared* kernels, which other kernels call
    json: Json  # the whole manifest, for specifications that need more of it

    @classmethod
    def read(cls, json: Json) -> "StatedLibrary":
        kernels = json["kernels"]
        return cls(
            json["name"],
            StatedAbi(
                tuple(json["abi"]["reserved"]),
                json["abi"]["keep_frame_pointer"],
                NO_STACK_PROBES not in json.get("lacks", ()),
            ),
            {name: StatedField.read(plan) for name, plan in json["plan"].items()},
            {name: StatedFormula.read(entry) for name, entry in json["formulas"].items()},
            tuple(kernels),
            frozenset(symbol for symbol, kernel in kernels.items() if kernel.get("routine")),
            frozenset(
                symbol for symbol, kernel in kernels.items() if kernel.get("local") or "contract" in kernel
            ),
            {
                symbol: SharedContract.read(kernel)
                for symbol, kernel in kernels.items()
                if "contract" in kernel
            },
            json,
        )

    @property
    def lacks(self) -> Sequence[str]:
        lacks: Sequence[str] = self.json.get("lacks", ())
        return lacks

    @property
    def curve_field(self) -> StatedField | None:
        """That of the coordinates. It is None without a curve, or where --only kept no function of it."""
        curve = self.json.get("curve")
        return self.fields.get("fe2" if len(curve["generator"][0]) == 2 else "fe") if curve else None

    def symbol(self, path: str, operation: str) -> str:
        return f"{self.json.get('kernel_prefix') or self.name}_{path}_{operation}"

    def has_script(self, operation: str) -> bool:
        """Whether the manifest, and not the name, says what this operation computes."""
        return operation in self.formulas or "operations" in self.json.get("routines", {}).get(operation, {})
