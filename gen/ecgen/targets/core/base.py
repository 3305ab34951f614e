"""What the rest of ecgen asks of a *path*, the code for one instruction set, and of a family of processors."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ecgen.field.plan import FieldType
from ecgen.formula.choices import Choices
from ecgen.limb.core.builder import Style
from ecgen.limb.core.ir import Kernel
from ecgen.machine.code import MachineFunction
from ecgen.machine.processor import Processor
from ecgen.targets.core.constant_names import ConstantNames

NEVER = 99  # more products than any row (one word times a number) has, so it turns a row's setting off


@dataclass(frozen=True)
class StyleSetting:
    """A choice about the layout of a path's code, which a tuning file can make.

    Its value is one of `words`, or else a number of products in a row, for which tuning tries `lengths`.
    """

    meaning: str
    words: tuple[str, ...] = ()
    lengths: tuple[int, ...] = ()

    @property
    def values(self) -> Sequence[str | int]:
        return self.words or self.lengths

    @property
    def open_value(self) -> str | int:
        """The value that leaves the choice to the defaults."""
        return "auto" if self.words else 0

    @property
    def valid(self) -> Sequence[str | int]:
        return ("auto", *self.words) if self.words else range(NEVER + 1)


@dataclass(frozen=True)
class Fusion:
    """The limits within which a formula is *fused*: one straight run of code, and not calls of shared kernels."""

    instructions_per_multiplication: float  # to estimate a formula's length from its word multiplications
    most_instructions: int
    most_limbs_in_sums: int  # beyond this, a formula of calls has its additions made by calls too
    # A script is not fused by default if each product, with its reduction, has more word multiplications.
    most_multiplications_in_product: float = math.inf


@dataclass(frozen=True)
class KernelKey:
    """Identifies a kernel among the measured defaults: by its name, and for a script by a digest of its operations."""

    name: str
    digest: str = ""


class Target(ABC):
    """One path. Without a `processor`, its kernels are printed as C."""

    name: str  # for users
    tag: str  # in symbols
    forcing_macro: str  # a build that defines it takes this path without testing the processor
    processor: Processor | None = None
    cpu_flags: frozenset[str] = frozenset()  # what it needs beyond its architecture, as Linux names it
    brings: tuple[str, ...] = ()  # the paths that `--target` keeps with it
    fusion: Fusion | None = None  # without it, a formula always calls its products
    settings: Mapping[str, StyleSetting] = {}
    row_settings: tuple[str, ...] = ()  # the settings that may differ between a kernel's rows of products

    @abstractmethod
    def style(self, choices: Choices) -> Style: ...

    def with_defaults(self, choices: Choices, field: FieldType, key: KernelKey) -> Choices:
        """Fills what `choices` leaves open from what was measured for such a kernel."""
        return choices

    def improves_on_baseline(self, kernel: Kernel) -> bool:
        """Whether this kernel is worth keeping, although the architecture's most basic path has a version too."""
        return True

    def __repr__(self) -> str:
        return self.name


class ListedFunction(NamedTuple):
    function: MachineFunction
    arguments: int
    stack_depth: int  # in bytes, with its callees


@dataclass(frozen=True)
class Listing:
    """What an architecture's assembly files hold."""

    library: str
    entries: Sequence[ListedFunction]
    names: ConstantNames


class Architecture(ABC):
    """templates/<folder>/ has its assembly files, and `paths.c`, which tests the CPU and declares kernels."""

    folder: str
    condition: str  # in C's preprocessor, for a build that can take its assembly
    requirements: str  # the same in words
    machines: tuple[str, ...]  # as Python's platform.machine() names it, in lower case
    targets: tuple[Target, ...]  # best first; the last is the baseline, which every such processor runs
    files: Mapping[str, str]  # a template for each file name, in which {} is the library's name
    printer: type  # made from a `Listing`, it is what the assembly templates get as `assembly`
    reservable: tuple[str, ...] = ()  # registers that the user may keep kernels from

    @abstractmethod
    def entry_bytes(self, function: MachineFunction) -> int:
        """How many bytes atop a function's frame hold only its return address and its caller's registers."""
