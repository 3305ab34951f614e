"""A *port* is an argument of a kernel or routine that holds many instances' values. A *group* is LANES instances."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import Json, StatedField
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.specification import Specification, Values
from ecgen.prove.core.words import WORD

LANES = 8
DIGIT_BITS = 52


@dataclass(frozen=True)
class Resting:
    """How an element lies in a lane between kernels: as `digits` signed *columns*, of weights 1, 2^52, 2^104, ...

    Each column lies in the range `column`. Their weighted sum lies in the range `value`, and is congruent to the
    element times `unit`. Every kernel is proved to leave such a number if it is given such, so among routines a wrong
    manifest can only make a proof fail. C code that holds such numbers relies on `digits` and `unit`.
    """

    prime: int
    montgomery_r: int  # of the stored elements that go into lanes and come out
    digits: int
    unit: int
    column: tuple[int, int]
    value: tuple[int, int]

    @classmethod
    def read(cls, field: StatedField, json: Json) -> "Resting":
        (low, high), (least, most) = ([int(end, 0) for end in json[key]] for key in ("column", "value"))
        unit = int(json["unit"], 0) % field.prime
        if not (-WORD // 2 <= low < high < WORD // 2 and least < most and unit and 0 < json["digits"] <= 64):
            raise NotProved("the manifest's form of elements in lanes is impossible")
        return cls(field.prime, field.montgomery_r, json["digits"], unit, (low, high), (least, most))


@dataclass(frozen=True)
class BatchPort:
    """`single` is the argument of one instance. Groups lie one after another, and `form` says how each is laid out.

    - `array`: one instance after another.
    - `shared`: one instance's value, which all read.
    - `lanes`: each part as `resting` says, with a vector for each column.
    """

    single: SpecifiedArgument
    form: Literal["array", "shared", "lanes"] = "array"
    groups: int = 1
    resting: Resting | None = None

    @property
    def is_flag(self) -> bool:
        """Whether one instance takes or returns it by value. The port then has a word for each instance."""
        return not self.single.size

    @cached_property
    def argument(self) -> SpecifiedArgument:
        single = self.single
        if self.resting:
            words, parts = LANES * self.resting.digits, self.groups * single.parts
            return SpecifiedArgument(
                single.name,
                single.role,
                words,
                WORD**words - 1,
                parts,
                layout=self.resting,
                is_in_lanes=True,
            )
        count = 1 if self.form == "shared" else LANES * self.groups
        return replace(single, words=single.words or int(self.is_flag), parts=count * single.parts)


@dataclass(frozen=True)
class Batch(Specification):
    """The specification of a kernel or a routine for many instances.

    `each` takes the residues of one lane's inputs and gives those of its outputs, listed by port, then by group, then
    by part. They are the residues of stored elements, even for a port in lanes. `single` has the name and the
    specification of the operation that each instance undergoes, if there is one.
    """

    ports: Sequence[BatchPort] = ()
    each: Values | None = None
    field: StatedField | None = None
    single: tuple[str, Specification] | None = None
    only_moves: bool = False  # whether its outputs are its inputs, in another form

    @property
    def kind(self) -> str:
        return "arithmetic"


def batch(
    field: StatedField,
    ports: Sequence[BatchPort],
    each: Values | None,
    single: tuple[str, Specification] | None = None,
) -> Batch:
    return Batch(
        [port.argument for port in ports], field.prime, ports=ports, each=each, field=field, single=single
    )
