"""What to generate: the command line's options, checked."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from ecgen.curve.plans import WINDOW_WIDTHS
from ecgen.errors import InputError, excerpt
from ecgen.field.plan import LimbLayout
from ecgen.formula.choices import Choices
from ecgen.library.options.naming import check_name
from ecgen.machine.processor import Abi
from ecgen.targets.core.base import Target
from ecgen.targets.core.vectors import VectorTarget
from ecgen.targets.registry import BY_NAME, RESERVABLE, TARGETS, VECTOR_TARGETS

Arguments = dict[str, str | int | list[str]]  # by their names on the command line

BINDINGS = ("rust", "go", "fiat")  # emit/bindings.py writes each
PERMISSIONS = ("weak-curve", "sampled-formula")  # what --allow takes


@dataclass(frozen=True)
class Options:
    prime: str | None = None
    name: str | None = None
    limbs: int | None = None
    ext: int = 1
    formulas: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    choices: Choices = field(default_factory=Choices)
    keep_frame_pointer: bool = False
    reserve: tuple[str, ...] = ()
    curve: str | None = None
    comb: str | None = None
    no_endomorphism: bool = False
    batch: bool = False
    tuning: str | None = None
    bindings: str | None = None  # with commas between them
    only: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    optimize: str = "speed"
    non_residue: str | None = None
    layout: LimbLayout | None = None  # None leaves it to the bindings
    constants: tuple[str, ...] = ()
    primitive_roots: tuple[str, ...] = ()
    window: int | None = None
    # None for a command that writes no library, and so needs no permission.
    allow: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if self.prime is None and self.curve is None:
            raise InputError(
                "say what to generate, as in `ecgen --prime 2^506-45` or `ecgen --curve m506`; "
                "`ecgen --help` has more"
            )
        if self.prime is not None and self.curve is not None:
            raise InputError("give --prime or --curve, not both: a curve has its own prime")
        if self.comb is not None and self.curve is None:
            raise InputError("--comb sizes a curve's fixed-base table, so it needs --curve")
        if self.batch and not self.formulas:
            raise InputError(
                "--batch adds a function for each script, so it needs --formula; fields and curves always have batches"
            )
        if self.no_endomorphism and self.curve is None:
            raise InputError("--no-endomorphism changes a curve's scalar multiplication, so it needs --curve")
        if self.window is not None and self.curve is None:
            raise InputError("--window sizes a curve's scalar multiplication, so it needs --curve")
        if self.window is not None and (type(self.window) is not int or self.window not in WINDOW_WIDTHS):
            widths = f"{WINDOW_WIDTHS[0]} to {WINDOW_WIDTHS[-1]} bits"
            raise InputError(f"--window {self.window!r} is not available: choose from {widths}")
        for permission in listed(self.allow or ()):
            if permission not in PERMISSIONS:
                raise InputError(
                    f"--allow {excerpt(permission)} is not available: choose {' or '.join(PERMISSIONS)}"
                )
        for pattern in self.patterns:
            if not (pattern.isascii() and pattern.isprintable()):
                raise InputError(f"--only {excerpt(pattern)} has a character that no function's name has")
        if self.ext not in (1, 2):
            raise InputError(f"--ext {self.ext} is not available: use 2 for F_{{p^2}}")
        for language in self.languages:
            if language not in BINDINGS:
                raise InputError(
                    f"there are no bindings for {excerpt(language)}: use --bindings {' or '.join(BINDINGS)}"
                )
        for target in listed(self.targets):
            if _path_name(target) not in BY_NAME:
                raise InputError(f"--target {excerpt(target)} is no path: choose from {', '.join(BY_NAME)}")
        if self.optimize not in ("speed", "size"):
            raise InputError(
                f"--optimize {excerpt(str(self.optimize))} is not available: choose speed or size"
            )
        if self.layout not in (None, *get_args(LimbLayout)):
            raise InputError(
                f"--layout {excerpt(str(self.layout))} is not available: choose private, montgomery or plain"
            )
        if "fiat" in self.languages and self.layout not in (None, "montgomery"):
            raise InputError(
                f"--bindings fiat works on Montgomery limbs, so leave out --layout {self.layout}"
            )
        if self.primitive_roots and "rust" not in self.languages:
            raise InputError("--primitive-root is for Rust's PrimeField, so it needs --bindings rust")
        if self.name is not None:
            check_name(self.name)
        for register in self.reserve:
            if register.lower() not in RESERVABLE:
                raise InputError(f"cannot reserve {excerpt(register)}: choose from {', '.join(RESERVABLE)}")

    @property
    def languages(self) -> tuple[str, ...]:
        return () if self.bindings is None else listed([self.bindings])

    @property
    def limb_layout(self) -> LimbLayout:
        return self.layout or ("montgomery" if "fiat" in self.languages else "private")

    @property
    def patterns(self) -> tuple[str, ...]:
        """The patterns of `--only`. With none, every function is kept."""
        return listed(self.only)

    @property
    def is_small(self) -> bool:
        return self.optimize == "size"

    @property
    def _named_paths(self) -> set[str]:
        return {_path_name(target) for target in listed(self.targets)}

    @property
    def paths(self) -> tuple[Target, ...]:
        named = self._named_paths
        kept = named.union(*(BY_NAME[name].brings for name in named))
        return tuple(target for target in TARGETS if target.name in kept or not named)

    @property
    def vector_paths(self) -> tuple[VectorTarget, ...]:
        """Vector paths add code, so `--optimize size` keeps only those that `--target` names."""
        named = self._named_paths
        return tuple(
            path for path in VECTOR_TARGETS if path.name in named or not (named or self.optimize == "size")
        )

    @property
    def abi(self) -> Abi:
        return Abi(self.keep_frame_pointer, tuple(sorted({register.lower() for register in self.reserve})))

    def code_arguments(self) -> Arguments:
        """The options that shape the code and are not at their default, by their names on the command line."""
        given: dict[str, str | int | list[str] | None] = {
            "name": self.name,
            "limbs": self.limbs,
            "ext": self.ext if self.ext > 1 else None,
            "non-residue": self.non_residue,
            "layout": self.limb_layout if self.limb_layout != "private" else None,
            "no-endomorphism": self.no_endomorphism,
            "batch": self.batch,
            "window": self.window,
            "mul": self.choices.value("product"),
            "schedule": self.choices.schedule,
            "fuse": self.choices.fuse,
            "ext-mul": self.choices.extension_product,
            "tuning": self.tuning and re.sub(r"[^A-Za-z0-9_.+-]", "_", Path(self.tuning).name),
            "keep-frame-pointer": self.keep_frame_pointer,
            "reserve": list(self.abi.reserved),
            "only": ",".join(self.patterns),
            "target": ",".join(target.name for target in (*self.paths, *self.vector_paths))
            if self.targets
            else None,
            "optimize": self.optimize if self.optimize != "speed" else None,
            "bindings": ",".join(self.languages),
            "allow": list(self.allow or ()),
        }
        return {
            option: value
            for option, value in given.items()
            if value and (value != "auto" or option in ("name", "tuning"))
        }


def listed(values: Iterable[str]) -> tuple[str, ...]:
    """The distinct items of an option that repeats, or takes commas."""
    items = [item for value in values for item in re.findall(r"[^,\s]+", value) or [value]]
    return tuple(dict.fromkeys(items))


def _path_name(given: str) -> str:
    return given.lower().replace("_", "-")
