"""`ecgen tune`: searches for faster code on this CPU."""

import shlex
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from ecgen.cli.figures import print_conditions, print_figures, print_paragraph
from ecgen.cli.options import Json, LibraryOptions, takes_library
from ecgen.cli.output import print_json, progress, warn
from ecgen.errors import InputError
from ecgen.measure.wording import figure, ratio_figure, short_figure


@takes_library
def tune(
    library: LibraryOptions,
    seconds: Annotated[float, typer.Option("--seconds", metavar="N", help="About how long to take.")] = 60,
    out: Annotated[
        Path | None, typer.Option("--out", metavar="FILE", help="Where to write. Default: N.tuning.toml.")
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            "--only",
            metavar="NAME",
            help="Tune for this function alone, such as ecdh or a script's name. Repeats, or takes commas.",
        ),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Also replace a file that is no tuning file.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Search for faster code on this CPU, and write a tuning file. Ctrl-C keeps the best so far.

    \b
    ecgen tune --curve p256                         writes p256.tuning.toml
    ecgen --curve p256 --tuning p256.tuning.toml    generates and proves that code
    """
    if library.prime is None and library.curve is None:
        raise InputError("say what to tune, as in `ecgen tune --prime 2^506-45` or `ecgen tune --curve p256`")
    options = library.checked()
    from ecgen.measure.tuning.tune import tune as run_tune

    began = time.monotonic()
    with progress() as show:

        def report(message: str) -> None:
            show(f"{time.monotonic() - began:.0f} of {seconds:g} s: {message}")

        result = run_tune(options, out, seconds, force, report, only or ())
    print_json({"ok": True} | result) if as_json else _print_result(result)
    warn(*result["warnings"])


def _print_result(result: Mapping[str, Any]) -> None:
    if result["comparison"]:
        print_conditions(result["conditions"])
        header = ("function", "path", "before", "after", "ratio", "busy ratio")
        print_figures(map(_cells, result["comparison"]), header)
        print()
    tried = f"{'Interrupted after' if result['interrupted'] else 'Tried'} {result['variants']} variants"
    print_paragraph(f"{tried} for {', '.join(result['functions'])}.")
    for note in result["notes"]:
        print_paragraph(note)
    if result["improved"]:
        found = [f"{name} = {value}" for name, value in result["choices"].items()]
        found += [f"order {seed} for {name}" for name, seed in result["orders"].items()]
        print_paragraph(f"Chose: {'; '.join(found)}.")
    else:
        print("None was confirmed as faster beyond noise.")
        if result["comparison"]:
            print("The table is of the last one that was dropped. A gain must hold on a busy core too.")
    if result["file"]:
        print(f"Wrote {result['file']}. Generate with --tuning {shlex.quote(result['file'])}")
    else:
        print("No file was written or changed.")


def _cells(row: Mapping[str, Any]) -> list[str]:
    times = [figure(row[side], 1) for side in ("before", "after")]
    ratios = ratio_figure(row["ratio"]), short_figure(row["ratio"]["busy"], 3)
    return [f"{row['function']}, {row['mode']}", row["path"], *times, *ratios]
