"""The options that several commands share."""

from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
Prime = Annotated[
    str | None,
    typer.Option("--prime", metavar="P", help="An expression such as 2^506-45, or a name from `ecgen list`."),
]
Defines = Annotated[
    list[str] | None,
    typer.Option("--define", metavar="NAME=VALUE", help="Bind a formula's free name to a constant."),
]
