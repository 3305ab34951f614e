"""`ecgen find prime` and `ecgen find curve`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ecgen.cli.figures import print_conditions
from ecgen.cli.options import Json, Prime
from ecgen.cli.output import print_json, print_table, progress, warn
from ecgen.errors import CheckError, InputError, errors_about, excerpt
from ecgen.measure.wording import figure

if TYPE_CHECKING:
    from ecgen.search.curves import FoundCurve, Search
    from ecgen.search.walk import WalkProgress

find = typer.Typer(help="Search deterministically for a prime or a curve.", rich_markup_mode=None)

_INTERRUPTED = 130
_LADDER_STEPS = ("additions", "subtractions")
_PRIME_COLUMNS = {
    "prime": "prime",
    "bits": "bits",
    "mod4": "mod 4",
    "limbs": "limbs",
    "spare_bits": "spare bits",
    "reduction": "reduction",
}


@find.command("prime")
def find_prime(
    bits: Annotated[str, typer.Option(metavar="N", help="The bit length, or a range such as 500-512.")],
    shape: Annotated[
        str, typer.Option(metavar="pseudo-mersenne|montgomery-friendly", help="2^n-c, or 2^a*(2^b-c)-1.")
    ] = "pseudo-mersenne",
    mod4: Annotated[str, typer.Option(metavar="1|3|any", help="The prime's residue modulo 4.")] = "3",
    count: Annotated[int, typer.Option(min=1, metavar="N", help="How many primes of each length.")] = 1,
    bench: Annotated[
        bool, typer.Option("--bench", help="Rank them by the cycles of a product here.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List the first primes of a length and a shape, with what each costs.

    \b
    ecgen find prime --bits 256                the largest 2^256-c
    ecgen find prime --bits 500-512 --bench    one of each length, ranked by speed
    """
    from ecgen.search.primes import find_primes, parse_bits
    from ecgen.search.ranking import describe_prime, rank_by_speed

    if mod4 not in ("1", "3", "any"):
        raise InputError(f"--mod4 {excerpt(mod4)}: use 1, 3 or any")
    lengths, shape = parse_bits(bits), shape.lower().replace("_", "-")
    rows: list[dict[str, Any]] = []
    with progress() as report:
        for length in lengths:
            report(f"searching {length} bits")
            rows += map(
                describe_prime, find_primes(length, shape, None if mod4 == "any" else int(mod4), count)
            )
    if not rows:
        raise CheckError(f"there is no such {shape} prime of {bits} bits; try more bits")
    measured = {}
    if bench:
        with progress() as report:
            rows, measurement = rank_by_speed(rows, report)
        measured["conditions"] = measurement.conditions()
        warn(*measurement.warnings)
    if as_json:
        print_json({"ok": True, "primes": rows, **measured})
        return
    if bench:
        print_conditions(measured["conditions"])
    _print_primes(rows, ("throughput", "latency") if bench else ())


def _print_primes(rows: list[dict[str, Any]], timed: tuple[str, ...]) -> None:
    def reduced(ladder: dict[str, int]) -> str:
        return ", ".join(f"{ladder[f'{kind}_reduced']} of {ladder[kind]} {kind}" for kind in _LADDER_STEPS)

    def cells(row: dict[str, Any]) -> list[Any]:
        cycles = (figure(row["product"][mode], 1) for mode in timed)
        return [*(row[key] for key in _PRIME_COLUMNS), reduced(row["ladder_step"]), *cycles]

    timed_columns = (f"product {mode}" for mode in timed)
    print_table(map(cells, rows), [*_PRIME_COLUMNS.values(), "a ladder step reduces after", *timed_columns])


@find.command("curve")
def find_curve(
    model: Annotated[str, typer.Option(metavar="weierstrass|edwards|montgomery", help="Walks b, d or A.")],
    prime: Prime = None,
    ext: Annotated[int, typer.Option(metavar="1|2", help="2 searches GLS twists over F_{p^2}.")] = 1,
    any_trace: Annotated[bool, typer.Option("--any-trace", help="Take a negative trace too.")] = False,
    first: Annotated[str, typer.Option("--from", metavar="N", help="The first coefficient to try.")] = "1",
    last: Annotated[
        str | None, typer.Option("--to", metavar="N", help="The last coefficient to try.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The curve file. Default: standard output.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a file that ecgen did not write.")] = False,
    checkpoint: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where progress is kept. Default: beside --out.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, max=4096, metavar="N", help="Default: one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Find the least coefficient whose curve and twist have the least cofactors. Needs PARI/GP.

    \b
    ecgen find curve --prime 2^64-189 --model edwards --out my.toml    a file for --curve
    """
    from ecgen.field.primes import read_prime
    from ecgen.search import curves
    from ecgen.search.pari import seadata_warning
    from ecgen.search.rule import Rule

    if prime is None:
        raise InputError("--prime is missing; `ecgen find prime` suggests one")
    rule = Rule(read_prime(prime), model.lower(), ext, any_trace)
    bounds = _integer("--from", first), None if last is None else _integer("--to", last)
    search = curves.Search(rule, *bounds, out, force, checkpoint, workers, scheduler)
    if not scheduler and (slow := seadata_warning(rule.prime)):
        warn(slow)
    try:
        with progress() as report:
            found = curves.find_curve(search, lambda state: report(_status(rule.symbol, state)))
    except KeyboardInterrupt:
        print(f"ecgen: interrupted; the same command resumes from {search.checkpoint_path}", file=sys.stderr)
        raise typer.Exit(_INTERRUPTED) from None
    _print_curve(search, found, as_json)
    sys.stdout.flush()  # months of work may be in the checkpoint: it goes only once the curve is out
    curves.discard_default_checkpoint(search)


def _integer(option: str, text: str) -> int:
    from ecgen.field.expression import parse_integer

    with errors_about(option):
        return parse_integer(text)


def _status(symbol: str, state: "WalkProgress") -> str:
    workers = {0: "waiting for workers", 1: "1 worker"}.get(state.workers, f"{state.workers} workers")
    hit = f"; {state.best.coefficient} works, finishing those below" if state.best else ""
    return f"{symbol} = {state.frontier}: {state.tested} tested, {state.rate:.1f} a second, {workers}{hit}"


def _print_curve(search: "Search", found: "FoundCurve", as_json: bool) -> None:
    curve, effort = found.curve, found.effort
    warnings = [*curve.weaknesses, *curve.cautions]
    warn(*warnings)
    if as_json:
        print_json(
            {
                "ok": True,
                "model": curve.model,
                "coefficient": found.hit.coefficient,
                "trace": str(found.hit.trace),
                "order": str(curve.order),
                "cofactor": str(curve.cofactor),
                "file": search.out and str(search.out),
                "text": found.text,
                "tested": effort.tested,
                "seconds": round(effort.seconds, 2),
                "warnings": warnings,
            }
        )
    elif search.out:
        group = f"a prime order of {curve.order.bit_length()} bits, cofactor {curve.cofactor}"
        print(f"{search.rule.symbol} = {found.hit.coefficient}: {group}; wrote {search.out}")
        print(f"{effort.tested} candidates in {effort.seconds:.1f} s, {effort.rate:.1f} a second")
    else:
        print(found.text, end="")
