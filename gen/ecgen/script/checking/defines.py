"""Warns of or refuses a `--define NAME=VALUE` whose name no script takes from outside."""

import difflib
from collections.abc import Collection, Iterable, Sequence

from ecgen.errors import InputError
from ecgen.script.model import Script


def unused_defines(
    names: Iterable[str], scripts: Sequence[Script], used_elsewhere: Collection[str]
) -> list[str]:
    """A warning for each name that binds nothing. One that was probably meant to change a script is refused."""
    used = {*used_elsewhere, *(name for script in scripts for name in script.used_defines)}
    unused = [name for name in names if name not in used]
    for name in unused:
        for script in scripts:
            if owner := next((part for part in (script, *script.included) if name in part.assigned), None):
                raise InputError(
                    f"--define {name} binds nothing, as {owner.name} assigns {name} itself; "
                    "delete that assignment, or leave the option out"
                )
            inputs = {own.lower(): own for own in script.inputs}
            if close := difflib.get_close_matches(name.lower(), inputs, n=1, cutoff=0.8):
                raise InputError(
                    f"--define {name} binds nothing, while {inputs[close[0]]} stays an input of {script.name}; "
                    "correct the name, or leave the option out"
                )
    return [f"--define {name} has no effect: no script has a free name {name}" for name in unused]
