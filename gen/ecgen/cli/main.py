"""The `ecgen` command. Command modules import the generator late, so that `--help` answers at once."""

import sys

import typer

from ecgen.cli.check import check
from ecgen.cli.find import find
from ecgen.cli.inspect import inspect
from ecgen.cli.output import print_json
from ecgen.errors import EcgenError

app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False)
app.command()(check)
app.command()(inspect)
app.add_typer(find, name="find")


@app.callback(invoke_without_command=True)
def root() -> None:
    """Generate proved, constant-time code for finite fields and elliptic curves."""


def main() -> None:
    try:
        app(prog_name="ecgen")
    except EcgenError as error:
        print(f"ecgen: {error}", file=sys.stderr)
        if "--json" in sys.argv:
            print_json({"ok": False, "error": str(error)})
        sys.exit(error.exit_status)
