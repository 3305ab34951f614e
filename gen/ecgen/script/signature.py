"""Finds the outputs and inputs of a script whose statements have run."""

import difflib
import re
from collections.abc import Iterable, Mapping

from ecgen.formula.graph import Port
from ecgen.script.exact import MODULUS
from ecgen.script.limits import MAX_LIST_LENGTH
from ecgen.script.nodes import cone
from ecgen.script.scope import Scope
from ecgen.script.source import Location
from ecgen.script.syntax import Assignment, CheckStatement, Result, walk
from ecgen.script.values import Closure, Items, leaves, shape_of

Side = tuple[tuple[Port, ...], dict[str, int]]  # the arguments, and the node of each of their members

_SCALED_Z = ("ZZ3", "ZZZ3")


def default_order(names: Iterable[str]) -> list[str]:
    """Sorts names as X1 Y1 Z1 T1 A1 X2 ... a b: by trailing number, then initial X, Y, Z or T, then code points."""

    def key(name: str) -> tuple[bool, int, int, str]:
        number = name[len(name.rstrip("0123456789")) :]
        letter = name[0].upper()
        return not number, int(number or 0), "XYZT".index(letter) if letter in "XYZT" else 4, name

    return sorted(names, key=key)


def default_outputs(scope: Scope) -> list[str]:
    """The outputs of a script that declares none: in Maple the names that end in `out`, else X3, Y3 and the like."""
    assigned = {name for name in scope.assigned if not isinstance(scope.current.get(name), Closure)}
    if scope.program.language == "maple":
        return default_order(name for name in assigned if name.endswith("out"))
    names = {name for name in assigned if re.fullmatch("[XYZ][345]", name)} | (scope.unread & {"T3"})
    return default_order(names.union(_SCALED_Z) if assigned.issuperset(_SCALED_Z) else names)


def find_outputs(scope: Scope) -> Side:
    program, start = scope.program, scope.program.source.at(0)
    wanted = [(port, scope.at(token)) for token, port in program.outputs or ()]
    for port, location in wanted:
        if port.name not in scope.assigned and port.name not in scope.declared:
            raise location.error(
                f"the output {port.name} is never assigned{_suggestion(port.name, scope.assigned)}"
            )
    wanted = wanted or [(Port(name), scope.assigned[name]) for name in default_outputs(scope)]
    if not wanted:
        rule = "give them names that end in `out`" if program.language == "maple" else "assign X3, Y3 or Z3"
        raise start.error(f"the script has no outputs; {rule}, or list them in an `# outputs:` line")
    scope.is_checking = True  # so that being an output does not count as being read
    found = [_output(scope, port, location) for port, location in wanted]
    members = {name: node for port, nodes in found for name, node in zip(port.members, nodes, strict=True)}
    return tuple(port for port, _ in found), members


def _output(scope: Scope, port: Port, location: Location) -> tuple[Port, list[int]]:
    name, value = port.name, scope.read(port.name, location)
    if isinstance(value, Items):
        length = port.shape[0] if port.shape else max(value.entries, default=1)
        if missing := [index for index in range(1, length + 1) if index not in value.entries]:
            raise location.error(f"the output {name}[{missing[0]}] is never assigned")
        if len(value.entries) > length:
            raise location.error(
                f"the output {name} is declared with {length} elements, but has {len(value.entries)}"
            )
    elif port.is_list:
        raise location.error(f"the output {name} is declared as a list, but is assigned one element")
    shape = shape_of(value, name, location)
    if shape is None or 0 in shape:
        raise location.error(f"the rows of the output {name} differ in length, or are empty")
    found = Port.of_shape(name, shape)
    if port.shape and port != found:
        raise location.error(
            f"the output {port} is assigned a value of another form, which is declared as {found}"
        )
    nodes = list(leaves(value, name, location))
    if len(nodes) > MAX_LIST_LENGTH:
        raise location.error(f"an argument has at most {MAX_LIST_LENGTH} elements")
    if scope.build.integers.keys() & nodes:
        raise location.error(f"the output {name} is an integer, not an element; read that with bit(k, i)")
    scope.build.refuse_counts(nodes, location)
    return found, nodes


def free_names(scope: Scope, outputs: Iterable[int]) -> dict[str, int]:
    nodes = scope.build.nodes
    return {nodes[n].name: n for n in cone(nodes, outputs, definitions=False) if nodes[n].kind == "symbol"}


def find_inputs(scope: Scope, outputs: Mapping[str, int]) -> Side:
    free = free_names(scope, outputs.values())
    if scope.program.inputs is None:
        return tuple(map(Port, default_order(free))), {name: free[name] for name in default_order(free)}
    for name, position in free.items():
        if name.partition("[")[0] not in scope.declared:
            problem = "before it is assigned" if name in scope.assigned else "but never defined"
            hint = _suggestion(name, {*scope.assigned, *scope.declared} - {name})
            raise scope.build.nodes[position].location.error(
                f"{name} is used {problem}; list it under `# inputs:` or use --define {name}=VALUE"
                + (" (it is p only in an exponent)" if name == MODULUS else hint)
            )
    members: dict[str, int] = {}
    for token, port in scope.program.inputs:
        if port.name not in scope.first:
            scope.read(port.name, scope.at(token))
        members |= dict(
            zip(port.members, leaves(scope.first[port.name], port.name, scope.at(token)), strict=True)
        )
    return tuple(scope.declared.values()), members


def find_strays(scope: Scope) -> frozenset[int]:
    """The free names that only check lines mention, in a script that declares its inputs. They are likely typos."""
    if scope.program.inputs is None:
        return frozenset()
    known = {member for port in scope.declared.values() for member in port.members}
    for statement in walk(scope.program.statements, procedures=True):
        if isinstance(statement, Assignment | Result) or (
            isinstance(statement, CheckStatement) and statement.assumed
        ):
            known.update(statement.value.names)
        elif isinstance(statement, CheckStatement):
            known.update(name for relation in statement.relations for name in relation.names)
    symbols = ((n, node.name) for n, node in enumerate(scope.build.nodes) if node.kind == "symbol")
    return frozenset(position for position, name in symbols if name not in known)


def _suggestion(name: str, candidates: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, sorted(candidates)[:1000], n=1, cutoff=0.7)
    return f" (did you mean {close[0]}?)" if close else ""
