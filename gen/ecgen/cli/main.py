"""The `ecgen` command. Command modules import the generator late, so that `--help` answers at once."""

import gc
import io
import os
import sys

import typer

from ecgen.cli.audit import audit
from ecgen.cli.bench import bench
from ecgen.cli.check import check
from ecgen.cli.compare import compare
from ecgen.cli.experiment import experiment
from ecgen.cli.explain import explain
from ecgen.cli.find import find
from ecgen.cli.generate import generate
from ecgen.cli.inspect import inspect
from ecgen.cli.listing import list_built_in
from ecgen.cli.output import print_json
from ecgen.cli.prove import prove
from ecgen.cli.tune import tune
from ecgen.errors import EcgenError
from ecgen.parallel import few_collections

app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False)
app.callback(invoke_without_command=True)(generate)
app.command("list")(list_built_in)
for command in (explain, check, prove, audit, bench, compare, experiment, tune, inspect):
    app.command()(command)
app.add_typer(find, name="find")

_USAGE_STATUS = 2


def _fail(message: str, status: int) -> int:
    print(f"ecgen: {message}", file=sys.stderr)
    if "--json" in sys.argv:
        print_json({"ok": False, "error": message})
    return status


def _run() -> int | None:
    try:
        status: int | None = app(prog_name="ecgen", standalone_mode=False)
    except EcgenError as error:
        return _fail(str(error), error.exit_status)
    except typer.TyperException as error:
        return _fail(f"{error.format_message()} (see --help)", _USAGE_STATUS)
    except OSError as error:
        if error.filename is None:
            raise
        return _fail(f"{error.filename}: {error.strerror}", _USAGE_STATUS)
    return status


@few_collections()
def main() -> None:
    if sys.stdout is None:  # it was closed
        sys.stdout = io.StringIO()
    if isinstance(sys.stdout, io.TextIOWrapper) and (
        sys.stdout.errors == "strict" or sys.stdout.encoding == "ascii"
    ):
        sys.stdout.reconfigure(errors="backslashreplace")  # a path may hold letters that the terminal lacks
    try:
        status = _run()
        sys.stdout.flush()
    except OSError as error:
        status = _USAGE_STATUS
        if not isinstance(error, BrokenPipeError):
            print(f"ecgen: cannot write the output: {error.strerror or error}", file=sys.stderr)
        # Python flushes once more as it exits, and would report the same failure.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()  # spares Python a last, slow search for garbage as it exits
    sys.exit(status)
