"""`ecgen compare`: generated code beside other libraries."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import typer

from ecgen.cli.figures import print_conditions, print_figures, print_paragraph
from ecgen.cli.options import Json
from ecgen.cli.output import print_json, progress, warn
from ecgen.errors import InputError
from ecgen.measure.wording import figure, short_figure

_FIGURES = ("Cycles", "Peer's", "Ratio", "Busy", "Per mulx")


def compare(
    only: Annotated[
        list[str] | None,
        typer.Option(
            "--only",
            metavar="PATTERN",
            help="Only the rows with this name or start, such as x25519-dh, p256 or '*-inv'. Repeats.",
        ),
    ] = None,
    seconds: Annotated[
        float | None,
        typer.Option(
            "--seconds",
            metavar="S",
            help="How long to sample; noise can triple it. Default: 0.5 a row, 10 for many terms, and at least 2.",
        ),
    ] = None,
    list_rows: Annotated[
        bool, typer.Option("--list", help="Name the rows and their peers; measure nothing.")
    ] = False,
    modelled: Annotated[
        bool,
        typer.Option(
            "--modelled",
            help="Compare the AArch64 code instead, by llvm-mca's cycles and qemu's instruction counts.",
        ),
    ] = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the table as Markdown.")] = False,
    as_json: Json = False,
) -> None:
    """Time generated code beside s2n-bignum, blst, fiat-crypto, OpenSSL and others.

    The first run downloads the peers' sources with cargo.

    \b
    ecgen compare                             every row
    ecgen compare --only x25519 --only p256   these rows, and only their libraries
    ecgen compare --modelled                  AArch64, on any processor
    """
    if markdown and as_json:
        raise InputError("give --markdown or --json, not both")
    if modelled and seconds is not None:
        raise InputError("--modelled times nothing, so leave --seconds out")
    from ecgen.measure.modelled import compare as models
    from ecgen.measure.peers.compare import compare as run_comparison
    from ecgen.measure.peers.compare import describe
    from ecgen.measure.peers.rows import select_rows

    rows = select_rows(only or (), models.ROWS) if modelled else select_rows(only or ())
    if list_rows:
        if as_json:
            print_json({"ok": True, "rows": list(map(describe, rows))})
        else:
            _print_rows([(row.name, row.title, row.peer) for row in rows], ("Row", "Work", "Peer"), markdown)
        return
    with progress() as report:
        result = models.compare(rows, report) if modelled else run_comparison(rows, seconds, report)
    if as_json:
        print_json({"ok": True} | result)
    else:
        (_print_modelled if modelled else _print_result)(result, markdown)
    warn(*result.get("warnings", ()))


def _print_rows(rows: Sequence[Sequence[str]], header: Sequence[str], markdown: bool) -> None:
    if not markdown:
        print_figures(rows, header)
        return
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |")


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def _cycles(timing: Mapping[str, Any]) -> str:
    return f"{timing['median']:,.{1 if timing['median'] < 1000 else 0}f}{'' if timing['reliable'] else '?'}"


def _ratios(row: Mapping[str, Any]) -> list[str]:
    return [figure(row["ratio"], 3), short_figure(row["ratio"]["busy"], 3)]


def _beside(pair: Mapping[str, float], digits: int) -> str:
    return f"{pair['ecgen']:,.{digits}f} / {pair['peer']:,.{digits}f} = {pair['ratio']:.2f}"


def _print_modelled(result: Mapping[str, Any], markdown: bool) -> None:
    def cells(row: Mapping[str, Any], *cycles: Mapping[str, float]) -> list[str]:
        figures = [_beside(row["instructions"], 0), *(_beside(pair, 1) for pair in cycles)]
        return [row["work" if markdown else "name"], *figures]

    print("Each figure is ecgen's over s2n-bignum's. No AArch64 processor was timed.")
    if products := result["products"]:
        print("\nCycles in llvm-mca 19's models of Neoverse cores.\n")
        rows = [cells(row, row["karatsuba_twin_on_n1"], *row["cores"].values()) for row in products]
        _print_rows(rows, ("Work", "Instructions", "N1, Karatsuba peer", *products[0]["cores"]), markdown)
    if mean := result["geometric_mean"]:
        print(
            f"\nGeometric mean on V1 and V2: {mean['ratio']:.3f}. With the "
            f"argument registers set anew for each run: {mean['with_fresh_arguments']:.3f}."
        )
    if multiplications := result["scalar_multiplications"]:
        print("\nInstructions executed under qemu.\n")
        _print_rows([cells(row) for row in multiplications], ("Work", "Instructions"), markdown)


def _print_result(result: Mapping[str, Any], markdown: bool) -> None:
    key = "work" if markdown else "name"
    cells = [
        [
            row[key],
            row["path"],
            row["peer"],
            _cycles(row["cycles"]),
            _cycles(row["peer_cycles"]),
            *_ratios(row),
            _number(row["cycles_per_mulx"]),
        ]
        for row in result["rows"]
    ]
    if mean := result["geometric_mean"]:
        title = (
            f"Geometric mean of {mean['rows']} products and squares"
            if markdown
            else f"mean of {mean['rows']}"
        )
        last = max(number for number, row in enumerate(result["rows"]) if row["in_mean"])
        cells.insert(last + 1, [title, "-", result["rows"][last]["peer"], "-", "-", *_ratios(mean), "-"])
    print_conditions(result["conditions"])
    _print_rows(cells, ("Work" if markdown else "Row", "Path", "Peer", *_FIGURES), markdown)
    print(
        "\nA ratio is ecgen's cycles over the peer's. Per mulx is ecgen's cycles for each word product that it runs."
    )
    names_by_reason: dict[str, list[str]] = {}
    for row in result["skipped"]:
        names_by_reason.setdefault(row["reason"], []).append(row["name"])
    for reason, names in names_by_reason.items():
        print()
        print_paragraph(f"Skipped {', '.join(names)}: {reason}")
