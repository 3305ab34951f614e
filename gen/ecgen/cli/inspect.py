"""`ecgen inspect`."""

import sys
from typing import Annotated

import typer

from ecgen.cli.options import Json
from ecgen.cli.output import print_json, progress, warn


def inspect(
    curve: Annotated[
        str,
        typer.Argument(
            metavar="CURVE", help="A name from `ecgen list`, or a curve file: TOML, PEM, DER or JSON."
        ),
    ],
    as_json: Json = False,
) -> None:
    """Report a curve's security properties. Exits with 1 if it is invalid or weak.

    \b
    ecgen inspect m506       a built-in curve
    ecgen inspect my.toml    a curve file; counts the points if it has no order
    """
    from ecgen.cli.inspection import inspection_json, print_inspection
    from ecgen.search.inspection import inspect_curve

    with progress() as report:
        found = inspect_curve(curve, report)
    if as_json:
        print_json(inspection_json(found))
    else:
        print_inspection(found)
    sys.stdout.flush()
    warn(*found.warnings)
    for message in found.curve.weaknesses:
        print(f"ecgen: {message}", file=sys.stderr)
    if found.curve.weaknesses:
        raise typer.Exit(1)
