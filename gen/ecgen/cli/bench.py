"""`ecgen bench`: cycles for each operation."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

import typer

from ecgen.cli.figures import TimedPath, print_conditions, print_figures, print_paragraph
from ecgen.cli.options import Json, LibraryOptions, takes_library
from ecgen.cli.output import print_json, print_table, progress, warn
from ecgen.errors import CheckError, InputError
from ecgen.measure.wording import figure, ratio_figure, short_figure

_SELF_CHECK_PRIME = "2^255-19"
_MODES = ("latency", "throughput")
_BUSY = ("busy latency", "busy throughput")


@takes_library
def bench(
    library: LibraryOptions,
    path: TimedPath = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            "--only",
            metavar="NAME",
            help="Time only this function, such as fe_mul or 'fe2_*', or a sum A+B. Repeats.",
        ),
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(
            "--against",
            metavar="RIVAL",
            help="Compare with gmp, another prime or curve, no-endomorphism or a generated directory. Repeats.",
        ),
    ] = None,
    elements: Annotated[
        int | None,
        typer.Option(
            "--elements",
            metavar="N",
            help="The size of a batch. Default: 256 field elements, or 32 of anything else. Also a sum's terms.",
        ),
    ] = None,
    rounds: Annotated[
        int | None,
        typer.Option("--rounds", metavar="N", help="The count of sqr_n or of a script. Default: 16."),
    ] = None,
    seconds: Annotated[
        float, typer.Option("--seconds", metavar="S", help="How long to sample; noise can triple it.")
    ] = 2.0,
    self_check: Annotated[
        bool, typer.Option("--self-check", help="Test the harness on code whose timing is known.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Measure each function's latency and throughput in core cycles.

    \b
    ecgen bench --prime 2^506-45                  every public function
    ecgen bench --prime 2^506-45 --against gmp    product and square beside GMP's
    ecgen bench --prime p256 --formula dbl.mpl    also the script, compiled and as plain calls
    ecgen bench --prime bn254 --only fe_batch_mul --elements 1024
    ecgen bench --curve ted1271gls --against ted256189 --against no-endomorphism
    """
    names_library = library.prime is not None or library.curve is not None
    if self_check and (only or against or (elements, rounds) != (None, None)):
        raise InputError("--self-check chooses what it times: leave out --only, --against and any count")
    if not self_check and not names_library:
        raise InputError("say what to measure, as in `ecgen bench --prime 2^506-45`")
    options = (library if names_library else replace(library, prime=_SELF_CHECK_PRIME)).checked()
    from ecgen.measure.bench import bench as run_bench
    from ecgen.measure.loops import Counts
    from ecgen.measure.self_check import self_check as run_self_check

    with progress() as report:
        if self_check:
            result = run_self_check(options, path, seconds, report)
        else:
            result = {"ok": True} | run_bench(
                options, path, only or (), against or (), seconds, report, Counts(elements, rounds)
            )
    if as_json:
        print_json(result)
    elif self_check:
        _print_checks(result)
    else:
        _print_timings(result)
    warn(*result["warnings"])
    if not result["ok"]:
        raise typer.Exit(CheckError.exit_status)


def _busy_cells(row: Mapping[str, Any], decimals: int) -> list[str]:
    return [short_figure(row[mode] and row[mode]["busy"], decimals) for mode in _MODES]


def _timing_cells(row: Mapping[str, Any], own_library: str) -> list[str]:
    counts = ", ".join(f"{name}={count}" for name, count in row["counts"].items())
    words = [
        "" if row["library"] == own_library else row["library"],
        row["function"],
        f"({counts})" if counts else "",
        "per element" if row["per_element"] else "",
    ]
    shown = row["per_element"] or row
    return [
        " ".join(filter(None, words)),
        row["path"] or "-",
        figure(shown["latency"], 1) + (" *" if row["chained_by_address"] else ""),
        figure(shown["throughput"], 1),
        f"{max(row[mode]['spread'] for mode in _MODES if row[mode]):.1%}",
        *_busy_cells(shown, 1),
    ]


def _ratio_cells(row: Mapping[str, Any]) -> list[str]:
    return [
        f"{row['function']} / {row['against']}",
        row["path"],
        *(ratio_figure(row[mode]) for mode in _MODES),
        "equal" if row["results_compared"] else "-",
        *_busy_cells(row, 3),
    ]


def _print_timings(result: Mapping[str, Any]) -> None:
    chosen = "picked at run time" if result["dispatch"] else "forced"
    vectors = "" if result["vector_path"] == "none" else f" with {result['vector_path']}"
    print_paragraph(f"{result['name']} on the {result['path']} path{vectors} ({chosen}), calls included.")
    print_conditions(result["conditions"])
    rows = [_timing_cells(row, result["name"]) for row in result["timings"]]
    print_figures(rows, ("function", "path", *_MODES, "spread", *_BUSY))
    if any(row["chained_by_address"] for row in result["timings"]):
        print("* No output fits an input, so the calls are chained through an address: a few cycles more.")
    if result["ratios"]:
        print()
        header = ("ratio of times", "path", *_MODES, "results", *_BUSY)
        print_figures(map(_ratio_cells, result["ratios"]), header)
    for note in result["notes"]:
        print_paragraph(note)


def _print_checks(result: Mapping[str, Any]) -> None:
    print_conditions(result["conditions"])
    rows = [
        (
            check["check"],
            figure(check["measured"], 3),
            f"{check['expected']} within {check['tolerance']:.0%}",
            "passed" if check["ok"] else "FAILED",
        )
        for check in result["checks"]
    ]
    print_table(rows, ("check", "measured", "expected", "verdict"))
