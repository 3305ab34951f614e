"""What the prover must be told about Go on one architecture. Go calls each function through a stub, its *entry*."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ecgen.prove.core.areas import Held
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.machine import Path, Stepper
from ecgen.prove.core.memory import Pointer
from ecgen.prove.go.reader import GoReader


def place_of(argument: int) -> str:
    return f"a{argument}+{8 * argument}(FP)"  # where Go passes it on the stack


@dataclass(frozen=True)
class Reach:
    """How much stack a function takes on one path, with its callees."""

    symbol: str
    path: str
    depth: int  # the bytes that their frames take within the entry's frame
    under_frame: int  # the bytes under the entry's frame in which data may be left


@dataclass(frozen=True)
class Duty:
    """What an entry has to do."""

    by_value: Sequence[bool]  # for each argument, whether it is a word and no address
    returns: bool
    clears: bool  # whether it wipes secrets from the stack and the registers
    versions: Sequence[Reach]  # the function on each path (kind of processor), the best first
    # Whether it calls many times. Its arguments are then followed by the stride of each, and by the number of calls.
    repeats: bool = False

    @property
    def places(self) -> list[str]:
        return list(map(place_of, range(len(self.by_value))))

    @property
    def places_of_values(self) -> list[str]:
        return [place for place, is_value in zip(self.places, self.by_value, strict=True) if is_value]

    def call(self, version: Reach, move_of_result: str) -> list[str]:
        result = [f"{move_of_result}, ret+{8 * len(self.by_value)}(FP)"] if self.returns else []
        return [f"CALL {version.symbol}<>(SB)", *result]


@dataclass(frozen=True)
class GoRules:
    goarch: str
    reader: type[GoReader]
    paths: Mapping[str, Path]  # by tag, the best first
    entry: Callable[[Duty], tuple[int, list[str]]]  # the one frame size and the lines that are accepted
    clearing: Sequence[str]  # the one form of the entry that calls nothing, and only clears the registers


class GoStepper(Stepper):
    def compute(self, mnemonic: str, a: Held, b: Held) -> Held:
        if mnemonic == "and" and isinstance(a, Pointer):
            raise NotProved("Go aligns a frame only to a word, so an address in it cannot be aligned")
        return super().compute(mnemonic, a, b)
