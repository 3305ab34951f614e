"""The options that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ecgen.names import NAMED_PRIMES, curve_tables

if TYPE_CHECKING:
    from ecgen.library.options import Options


def _path_names() -> list[str]:
    from ecgen.targets.registry import BY_NAME

    return list(BY_NAME)


Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Prime = Annotated[
    str | None,
    typer.Option(
        "--prime",
        metavar="P",
        help="An expression such as 2^506-45, or a name from `ecgen list`.",
        autocompletion=lambda: list(NAMED_PRIMES),
    ),
]
Comb = Annotated[
    str | None,
    typer.Option("--comb", metavar="TEETHxTABLES", help="The size of the fixed-base comb, as in 5x8."),
]
Window = Annotated[
    int | None,
    typer.Option("--window", metavar="W", help="The window of the variable-base multiplication, in bits."),
]
Defines = Annotated[
    list[str] | None,
    typer.Option("--define", metavar="NAME=VALUE", help="Bind a formula's free name to a constant."),
]
Limbs = Annotated[
    int | None,
    typer.Option("--limbs", metavar="N", help="64-bit limbs per element; more than p needs are spare."),
]
NonResidue = Annotated[
    str | None,
    typer.Option(
        "--non-residue", metavar="V", help="i^2 in F_{p^2}. Default: -1, or else the least that fits."
    ),
]
Fuse = Annotated[
    Literal["auto", "always", "never"],
    typer.Option("--fuse", help="Inline a script's products, or call them."),
]
Tuning = Annotated[
    str | None, typer.Option("--tuning", metavar="FILE", help="Use the choices that `ecgen tune` saved.")
]
Only = Annotated[
    list[str] | None,
    typer.Option(
        "--only",
        metavar="NAME",
        help="Keep only this function, such as ecdh or 'fe_*'. Repeats, or takes commas.",
    ),
]


@dataclass(frozen=True)
class LibraryOptions:
    """The options that say which library is meant. Typer reads each member's annotation."""

    prime: Prime = None
    curve: Annotated[
        str | None,
        typer.Option(
            "--curve",
            metavar="C",
            help="A curve from `ecgen list`, or a file: TOML, OpenSSL's PEM or DER, or FILE.json:NAME.",
            autocompletion=lambda: list(curve_tables()),
        ),
    ] = None
    name: Annotated[
        str | None, typer.Option("--name", metavar="N", help="The prefix of every file and symbol.")
    ] = None
    limbs: Limbs = None
    ext: Annotated[
        int,
        typer.Option("--ext", metavar="2", help="Add F_{p^2}; formulas then work on it.", show_default=False),
    ] = 1
    non_residue: NonResidue = None
    layout: Annotated[
        Literal["private", "montgomery", "plain"] | None,
        typer.Option("--layout", help="Make the limbs public, and always below p. Default: private."),
    ] = None
    formula: Annotated[
        list[str] | None,
        typer.Option(
            "--formula", metavar="FILE", help="Compile a .mpl or .op3 script into a function. Repeats."
        ),
    ] = None
    define: Defines = None
    comb: Comb = None
    window: Window = None
    no_endomorphism: Annotated[
        bool,
        typer.Option(
            "--no-endomorphism", help="Do not split scalars, even if the curve has an endomorphism."
        ),
    ] = False
    batch: Annotated[
        bool, typer.Option("--batch", help="Add N_batch_NAME, which runs each --formula on arrays.")
    ] = False
    mul: Annotated[
        Literal["auto", "comba", "mulx"], typer.Option("--mul", help="The product on the ADX path.")
    ] = "auto"
    schedule: Annotated[
        Literal["auto", "as-written"], typer.Option("--schedule", help="as-written keeps a script's order.")
    ] = "auto"
    fuse: Fuse = "auto"
    ext_mul: Annotated[
        Literal["auto", "karatsuba", "schoolbook"], typer.Option("--ext-mul", help="The product in F_{p^2}.")
    ] = "auto"
    tuning: Tuning = None
    keep_frame_pointer: Annotated[
        bool, typer.Option("--keep-frame-pointer", help="Keep rbp as the frame pointer.")
    ] = False
    reserve: Annotated[
        list[str] | None,
        typer.Option("--reserve", metavar="REG", help="Never touch rbx, r12 to r15, or x19 to x28. Repeats."),
    ] = None
    target: Annotated[
        list[str] | None,
        typer.Option(
            "--target",
            metavar="T",
            help="Keep only this path, such as adx or c. Repeats, or takes commas.",
            autocompletion=_path_names,
        ),
    ] = None
    optimize: Annotated[
        Literal["speed", "size"],
        typer.Option("--optimize", help="size calls products, and has small tables."),
    ] = "speed"

    def checked(self, **further: Any) -> "Options":
        """`further` are the options that only some commands have, such as `only`."""
        from ecgen.library.options.keywords import options_of

        return options_of(**vars(self), **further)


def takes_library(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of `LibraryOptions` in place of the command's first parameter, which gets them."""
    shared = inspect.signature(LibraryOptions).parameters
    own = list(inspect.signature(command).parameters.values())[1:]

    def run(**given: Any) -> None:
        command(LibraryOptions(**{name: given.pop(name) for name in shared}), **given)

    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*shared.values(), *own)]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    return run
