"""`ecgen check`: verifies formula scripts and prints their costs."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ecgen.cli.options import Defines, Json, NonResidue, Prime
from ecgen.cli.output import print_json, print_table, progress, warn
from ecgen.errors import EcgenError, InputError

if TYPE_CHECKING:
    from ecgen.library.dependencies import Dependencies
    from ecgen.script.model import Script
    from ecgen.script.report import CheckReport

Files = Annotated[
    list[str],
    typer.Argument(metavar="FILE...", help="Scripts (Maple, .op3 or plain EFD), or names of built-in ones."),
]
Extension = Annotated[
    int, typer.Option("--ext", metavar="1|2", help="With --prime: 2 checks over F_{p^2}, as conj needs.")
]


def check(
    files: Files,
    prime: Prime = None,
    ext: Extension = 1,
    non_residue: NonResidue = None,
    define: Defines = None,
    json: Json = False,
) -> None:
    """Verify formula scripts and print their costs.

    The checks must hold over the rationals, or mod P if --prime is given.

    \b
    ecgen check dbl.mpl add.mpl            your scripts
    ecgen check jac_double --prime p256    a built-in one, modulo a prime
    """
    from ecgen.field.non_residue import option_non_residue
    from ecgen.field.primes import read_prime
    from ecgen.library.dependencies import script_dependencies
    from ecgen.script.checking.check import check_as_read
    from ecgen.script.checking.defines import unused_defines
    from ecgen.script.constants import parse_defines
    from ecgen.script.load import find_script, load_script
    from ecgen.script.model import ScriptSetting

    if ext not in (1, 2):
        raise InputError(f"--ext {ext} is not supported; use 1 or 2")
    modulus = None if prime is None else read_prime(prime)
    if non_residue is not None and (modulus is None or ext == 1):
        raise InputError("--non-residue is i^2 in F_{p^2}, so it needs --prime and --ext 2")
    chosen = option_non_residue(non_residue, modulus) if modulus else None
    defines = parse_defines(define)
    scripts: list[Script] = []
    used: set[str] = set()
    results: list[dict[str, Any]] = []
    errors: list[EcgenError] = []
    for file in files:
        try:
            with progress() as show:
                show(f"checking {file}")
                script = load_script(find_script(file), defines, ScriptSetting(modulus, ext, chosen))
                report, dependencies = check_as_read(script, defines), script_dependencies(script)
        except EcgenError as error:
            errors.append(_shown(error))
            results.append({"file": file, "ok": False, "error": str(error)})
            continue
        scripts.append(script)
        used |= report.used_defines
        warn(*report.warnings)
        results.append(report.to_json() | {"file": file, "contiguous_dependencies": vars(dependencies)})
        if not json:
            _print_report(file, report, dependencies)
        try:
            report.raise_if_failed()
        except EcgenError as error:
            errors.append(_shown(error))
    if not errors:  # a script that could not be read may be the one that a define is for
        warn(*unused_defines(defines, scripts, used))
    if json:
        failure = {"error": "\n".join(map(str, errors))} if errors else {}
        print_json({"ok": not errors, **failure, "scripts": results})
    raise typer.Exit(max((error.exit_status for error in errors), default=0))


def _shown(error: EcgenError) -> EcgenError:
    print(f"ecgen: {error}", file=sys.stderr)
    return error


def _print_report(file: str, report: "CheckReport", dependencies: "Dependencies") -> None:
    print(file)
    print_table(
        [
            ("  inputs", " ".join(report.inputs) or "none"),
            ("  outputs", " ".join(report.outputs)),
            *([("  group law", report.group_law)] if report.group_law else []),
            ("  check", report.summary),
            ("  cost", report.cost),
            *(
                (f"  loop at line {loop.line}", f"{loop.rounds} rounds of {loop.cost}")
                for loop in report.loops
            ),
            ("  contiguous dependencies", dependencies),
        ]
    )
    sys.stdout.flush()  # so that a failure on standard error follows its own report
