"""Finds *doubts*: places where a script may not mean what it would compile to. Each message says what to write."""

import re
from collections.abc import Iterator, Mapping, Sequence

from ecgen.formula.graph import Ports
from ecgen.script.exact import MODULUS
from ecgen.script.model import Identity
from ecgen.script.nodes import cone
from ecgen.script.scope import Scope
from ecgen.script.signature import default_order, default_outputs, free_names
from ecgen.script.source import Location
from ecgen.script.syntax import NearMiss
from ecgen.script.values import Closure

Doubt = tuple[Location, str]

_WORD = re.compile(r"([A-Za-z_]\w*)(\s*::\s*base)?")
_ARTICLE = re.compile(r"\b[aA] (?!and\b|then\b)(?=[A-Za-z][a-z]{2})")


def find_doubts(
    scope: Scope, ports: Ports, outputs: Mapping[str, int], checks: Sequence[Identity]
) -> Iterator[Doubt]:
    program = scope.program
    sides = {"outputs": [port.name for port in ports[0]], "inputs": [port.name for port in ports[1]]}
    for location, line in program.wrapped:
        yield (
            location,
            f"a declaration takes one line, so this is only a comment; write `{line}`, or reword it",
        )
    for miss in program.near_misses:
        declared = program.inputs if miss.keyword == "inputs" else program.outputs
        if miss.obeyed:
            yield from _obeyed(scope, miss, sides[miss.keyword])
        elif declared is None:
            yield from _ignored(scope, miss, sides[miss.keyword])
    if program.inputs is None:
        yield from _mistaken_inputs(scope, sides["inputs"])
    if not program.outputs:
        yield from _dropped_outputs(scope, sides["outputs"])
    yield from scope.doubts
    if scope.definitions:
        yield from _idle_definitions(scope, outputs, checks)


def _mistaken_inputs(scope: Scope, inputs: list[str]) -> Iterator[Doubt]:
    """Doubts about free names that look like constants, such as `modulus` or `I`."""
    hints = {MODULUS: "not p, which it is only in an exponent, an index or a bound; elsewhere write 0"}
    if scope.build.setting.degree == 2:
        hints |= {name: f"not the imaginary unit; for that, add --define '{name}=[0,1]'" for name in "Ii"}
    for name in (name for name in hints if name in inputs):
        symbol = next(node for node in scope.build.nodes if node.kind == "symbol" and node.name == name)
        yield (
            symbol.location,
            f"{name} would be an input here, {hints[name]}. If it is one, write `# inputs: {' '.join(inputs)}`",
        )


def _obeyed(scope: Scope, miss: NearMiss, names: list[str]) -> Iterator[Doubt]:
    """A comment that was read as a declaration may be prose. That matters if it adds an input or drops an output."""
    program = scope.program
    ports = [port for _, port in (program.inputs if miss.keyword == "inputs" else program.outputs) or ()]
    meant = [port for port in ports if port.name in program.names]
    if miss.keyword == "outputs":
        other = default_outputs(scope)
        differs = not set(other) <= set(names)
    else:
        other = [port.name for port in meant]
        differs = other != names
    if differs:
        yield (
            miss.location,
            f"if this comment is a declaration, the {miss.keyword} are ({', '.join(names)}), not "
            f"({', '.join(other)}); write `# {miss.keyword}: {' '.join(map(str, meant))}` on a line of its own, "
            "or else reword the comment",
        )


def _ignored(scope: Scope, miss: NearMiss, names: list[str]) -> Iterator[Doubt]:
    """A comment that was read as prose may be a declaration. That matters if it disagrees with the signature."""
    candidates = scope.assigned if miss.keyword == "outputs" else names
    typed = {
        word: "::base" if base else ""
        for word, base in _WORD.findall(_ARTICLE.sub("", miss.text))
        if word in candidates
    }
    # Prose often leaves the last inputs out, which are parameters.
    agrees = list(typed) in ([], names[: len(typed)] if miss.keyword == "inputs" else names)
    if not agrees or any(typed.values()):
        rest = [name for name in names if name not in typed and miss.keyword == "inputs"]
        meant = " ".join([*(word + kind for word, kind in typed.items()), *rest])
        yield (
            miss.location,
            f"this comment is not a declaration, and without one the {miss.keyword} are ({' '.join(names)}); "
            f"write `# {miss.keyword}: {meant}`, or the {miss.keyword} that you mean in that form",
        )


def _dropped_outputs(scope: Scope, outputs: list[str]) -> Iterator[Doubt]:
    """A doubt if a name that looks like an output is assigned, but is neither read nor an output."""
    # In Maple, a name that nothing reads is often a reference value, so only its spelling gives it away.
    is_maple = scope.program.language == "maple"
    shape = r"(?i)out.{0,2}|.*out(put)?_?\d*" if is_maple else r"[A-Z]+[3-9]|[XYZT]\w*"
    unread = (name for name in scope.unread if name not in outputs and re.fullmatch(shape, name))
    if dropped := default_order(name for name in unread if not isinstance(scope.current.get(name), Closure)):
        yield (
            scope.assigned[dropped[0]],
            f"{', '.join(dropped)} would be computed for nothing, as the outputs are ({' '.join(outputs)}); write "
            f"`# outputs: {' '.join([*outputs, *dropped])}`, or `# outputs: {' '.join(outputs)}` if that is meant",
        )


def _idle_definitions(
    scope: Scope, outputs: Mapping[str, int], checks: Sequence[Identity]
) -> Iterator[Doubt]:
    """An assignment that defines an input only informs the checks, so one that no check uses may be meant as code."""
    nodes = scope.build.nodes
    compiled = free_names(scope, outputs.values())
    checked = set(cone(nodes, (check.node for check in checks), definitions=True))
    for name, (value, location) in scope.definitions.items():
        if name not in compiled or compiled[name] in checked:
            continue
        scope.build.budget.work(len(nodes) // 16, location)
        if all(free.partition("[")[0] in scope.declared for free in free_names(scope, [value])):
            yield (
                location,
                f"{name} is an input, so this would only tell the checks what the caller passes, and no check uses "
                f"it; to compute it, take {name} out of `# inputs:`, and else write `# assume: {name} = ...`",
            )
