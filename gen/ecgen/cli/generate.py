"""`ecgen` with no command: generates a library."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from ecgen.cli.explain import describe_sizes
from ecgen.cli.options import Json, LibraryOptions, Only, takes_library
from ecgen.cli.output import print_json, progress, warn
from ecgen.errors import InputError
from ecgen.text import counted
from ecgen.version import VERSION


@takes_library
def generate(
    library: LibraryOptions,
    context: typer.Context,
    only: Only = None,
    out: Annotated[
        Path | None, typer.Option("--out", metavar="DIR", help="Where to write. Default: out/N.")
    ] = None,
    force: Annotated[
        bool,
        typer.Option("--force", help="Also replace files that were edited, or that ecgen did not write."),
    ] = False,
    bindings: Annotated[
        list[str] | None,
        typer.Option("--bindings", metavar="B", help="Add rust, go or fiat. Repeats, or takes commas."),
    ] = None,
    constant: Annotated[
        list[str] | None,
        typer.Option("--constant", metavar="NAME=VALUE", help="Add an initialiser to the header. Repeats."),
    ] = None,
    primitive_root: Annotated[
        list[str] | None,
        typer.Option(
            "--primitive-root", metavar="G", help="For Rust's PrimeField; or fe=G, scalar=G. Repeats."
        ),
    ] = None,
    allow: Annotated[
        list[str] | None,
        typer.Option("--allow", metavar="RISK", help="Accept a weak-curve or a sampled-formula. Repeats."),
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing; exit with 1 if DIR differs from the result.")
    ] = False,
    as_json: Json = False,
    version: Annotated[bool, typer.Option("--version", help="Print ecgen's version.")] = False,
) -> None:
    """Generate proved, constant-time code for finite fields and elliptic curves.

    \b
    ecgen --prime 2^506-45                   a field library in out/p506_45/
    ecgen --prime 2^127-1 --ext 2            the same, with F_{p^2}
    ecgen --prime p256 --formula dbl.mpl     the same, with a function for a script
    ecgen --curve m506                       a curve library; or --curve my.toml
    ecgen --curve p256 --only ecdh           only this function, and what it needs
    ecgen --curve ed25519 --bindings rust    the same, as a Rust crate too
    ecgen --prime 2^506-45 --check           is out/p506_45/ up to date?
    make -C out/p506_45 check                build it and run its self-test
    """
    if context.invoked_subcommand:
        if library != LibraryOptions() or any(
            (only, out, force, bindings, constant, primitive_root, allow, check, as_json)
        ):
            raise InputError(f"options go after the command: ecgen {context.invoked_subcommand} --option ...")
        return
    if version:
        print_json({"version": VERSION}) if as_json else print(f"ecgen {VERSION}")
        return
    options = library.checked(
        bindings=bindings, only=only, constant=constant, primitive_root=primitive_root, allow=allow
    )
    from ecgen.emit import generate as job

    with progress() as report:
        directory, generated = (
            job.compare(options, out, report) if check else job.generate(options, out, force, report)
        )
    warn(*generated.warnings)
    manifest = generated.manifest
    if as_json:
        print_json({"ok": True, "directory": str(directory), "warnings": generated.warnings, **manifest})
        return
    if check:
        print(f"{directory} is up to date.")
        return
    plan = manifest["plan"]["fe"]
    functions, kernels = (counted(len(manifest[f"{noun}s"]), noun) for noun in ("function", "kernel"))
    print(f"Wrote {directory}: {functions}, {kernels} proved.")
    print(f"Limbs: {plan['limbs']}. Reduction: {plan['reduction']}.")
    for checked in generated.scripts:
        if function := manifest["functions"].get(f"{manifest['name']}_{checked.script.name}"):
            print(f"{checked.file_name}: {function['signature']}")
            print(f"  Cost: {checked.report.cost}. Check: {checked.report.summary}.")
    print(describe_sizes(manifest["sizes"]))
    print(f"Build and test it with: make -C {shlex.quote(str(directory))} check")
