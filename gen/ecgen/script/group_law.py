"""Checks a formula of the Explicit-Formulas Database against the `coordinates` and `variables` files beside it.

The first states a model's affine group law, and the second how a system's variables stand for a point. From
them this writes a Maple script that calls the formula, which is then checked like any other.
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ecgen.formula.graph import Constant
from ecgen.script.efd import Line, is_plain, lines, relation
from ecgen.script.interpret import interpret
from ecgen.script.law_files import LawFile, refuse_unknown_names
from ecgen.script.model import Script
from ecgen.script.parser import parse
from ecgen.script.source import Source

# For each operation: how its files' names start, the points that it takes, and those that it gives.
_OPERATIONS = {
    "ladder": ("m?ladd", (1, 2, 3), (4, 5)),
    "diffadd": ("m?dadd", (1, 2, 3), (4,)),
    "addition": ("(m*|z|re)add", (1, 2), (3,)),
    "doubling": ("m?dbl", (1,), (3,)),
    "tripling": ("m?tpl", (1,), (3,)),
    "negation": ("neg", (1,), (3,)),
    "scaling": ("z|scale", (1,), (3,)),
}


@dataclass(frozen=True)
class GroupLaw:
    script: Script  # calls the formula, and checks its outputs
    title: str
    assumed: tuple[str, ...]  # by the formula, such as Z2 = 1


def group_law(
    script: Script, defines: Mapping[str, Constant], warn: Callable[[str], None]
) -> GroupLaw | None:
    """The script that checks this formula against its group law, or None if the files that state one are missing."""
    path = Path(script.source.filename)
    folders = path.absolute().parents[:3]
    files = [
        next((f / name for f in folders if os.path.isfile(f / name)), None)
        for name in ("coordinates", "variables")
    ]
    if script.language == "maple" or files[0] is None or files[1] is None:
        return None
    writer = _Writer(
        LawFile(Source.from_file(files[0])),
        LawFile(Source.from_file(files[1])),
        _operation(path, script),
    )
    twin = script.source if script.language == "efd" else _plain_twin(path)
    assumed = [_spelt(line) for line in lines(twin) if line.keyword == "assume"] if twin else []
    stated = {*writer.names(), *re.findall(r"\w+", " ".join(assumed))}
    if twin is None and (unknown := [name for name in script.inputs if name not in stated]):
        cause = f"no `assume` line of a plain file says what {', '.join(unknown)} is"
        warn(f"{path}: not checked against the group law: {cause}")
        return None
    if twin is None and (ones := writer.unread_scales(script)):
        assumed += [f"{name} = 1" for name in ones]
        warn(f"{path}: it has no plain twin, so the check assumes {', '.join(assumed)}, which it never reads")
    if missing := [name for name in writer.variables_of(writer.given) if name not in script.outputs]:
        raise script.error(
            f"as a formula for {writer.operation} in {writer.system.title}, it must give {missing[0]}"
        )
    source = Source.from_text(f"{path} (group law)", "\n".join(writer.script(script, assumed)))
    law = interpret(
        script.name,
        parse(source, "maple"),
        defines,
        replace(script.setting, has_role=True),
        lambda *_call: script,
    )
    # A failure points at the line of the formula that made the output.
    checks = []
    for check in law.checks:
        named = [script.outputs[name] for name in check.expression.names if name in script.outputs]
        place = script.nodes[named[0]].location if named else check.expression.location
        checks.append(replace(check, expression=replace(check.expression, location=place)))
    title = f"{writer.operation} on {writer.model.title}, in {writer.system.title}"
    return GroupLaw(replace(law, checks=tuple(checks)), title, tuple(assumed))


def _plain_twin(path: Path) -> Source | None:
    """The plain file beside an .op3 file, which has the `assume` lines that the latter lacks."""
    twin = Source.from_file(path.with_suffix("")) if os.path.isfile(path.with_suffix("")) else None
    return twin if twin and is_plain(twin) else None


def _operation(path: Path, script: Script) -> str:
    """Which operation the formula is for: its folder says so, or for a moved file its name or its signature."""
    if path.absolute().parent.name in _OPERATIONS:
        return path.absolute().parent.name
    by_name = (
        name for name, (start, _, _) in _OPERATIONS.items() if re.match(rf"({start})(\b|_)", path.name)
    )
    last = max(name[-1] for name in script.outputs)
    two_points = any(re.fullmatch("[A-Z]+2", name) for name in script.inputs)
    return next(by_name, {"5": "ladder", "4": "diffadd"}.get(last, "addition" if two_points else "doubling"))


def _spelt(line: Line, rename: Callable[[str], str] = str) -> str:
    """A relation of the database in Maple's syntax."""
    relation(line)  # so that a syntax error points into this file
    return "".join(rename(t.text) if t.kind == "name" else t.text.replace("=", " = ") for t in line.tokens())


class _Writer:
    """Writes the Maple script that checks one formula. Points are numbered, and X2 is the X of point 2."""

    def __init__(self, model: LawFile, system: LawFile, operation: str) -> None:
        self.model, self.system, self.operation = model, system, operation
        _, self.taken, self.given = _OPERATIONS[operation]
        self.coordinates, self.variables = model.names("coordinate"), system.names("variable")
        self.parameters = model.names("parameter", required=False) + system.names("parameter", required=False)
        # `x = X/Z` defines x. Any other line, such as `x*y = T/Z`, is a relation.
        self.definitions: dict[str, Line] = {}
        self.relations: list[Line] = []
        for line in system.all("satisfying"):
            first, sign, *_ = (*line.tokens(), None)
            is_new = first.text not in (*self.variables, *self.definitions, *self.parameters)
            if is_new and first.kind == "name" and sign and sign.text == "=":
                self.definitions[first.text] = line
            else:
                self.relations.append(line)
        model.check_relations("coordinate", self.parameters)
        system.check_relations("variable", [*self.definitions, *self.coordinates, *self.parameters])

    def variables_of(self, points: Sequence[int]) -> list[str]:
        return [f"{name}{point}" for point in points for name in self.variables]

    def names(self) -> list[str]:
        cached = [f"{name}{point}" for point in self.taken for name in self.definitions]
        return [*self.variables_of(self.taken), *cached, *self.parameters]

    def unread_scales(self, script: Script) -> list[str]:
        """The Z coordinates that a formula never reads, as a mixed addition does not read Z2."""
        return [
            name for name in self.variables_of(self.taken) if name[0] == "Z" and name not in script.inputs
        ]

    def of_point(self, line: Line, point: int) -> str:
        """A line of the files, with the point's number after each name that is no parameter."""
        return _spelt(line, lambda name: name if name in self.parameters else f"{name}{point}")

    def point(self, number: int) -> str:
        return ", ".join(f"{name}{number}" for name in self.coordinates)

    def procedure(self, name: str, points: int) -> str:
        """The model's affine `addition`, `doubling` or `negation`, as a Maple procedure."""
        given = [f"{coordinate}{number + 1}" for number in range(points) for coordinate in self.coordinates]
        refuse_unknown_names(self.model.all(name), [*self.coordinates, *given, *self.parameters])
        values: dict[str, str] = {}
        for line in self.model.all(name):
            first, _, text = _spelt(line).partition(" = ")
            if first in values:
                raise line.location.error(f"this is the second line `{name} {first} = ...`")
            values[first] = text
        if missing := [coordinate for coordinate in self.coordinates if coordinate not in values]:
            raise self.model.source.at(0).error(f"this file has no line `{name} {missing[0]} = ...`")
        results = ", ".join(values[coordinate] for coordinate in self.coordinates)
        return f"{name} := proc({', '.join(given)}) {results} end proc;"

    def script(self, formula: Script, assumed: Sequence[str]) -> Iterator[str]:
        yield f"# outputs: {' '.join(formula.outputs)}"
        yield from (
            self.procedure(name, points)
            for name, points in (("addition", 2), ("doubling", 1), ("negation", 1))
        )
        one, two, three = map(self.point, (1, 2, 3))
        for point in reversed(self.taken):
            is_difference = len(self.taken) == 3 and point == 1
            if is_difference:
                yield f"difference := [addition({three}, negation({two}))];"
                yield from (self.difference(place, name) for place, name in self.stated())
            yield from (
                self.of_point(line, point).replace("=", ":=") + ";" for line in self.definitions.values()
            )
            on_curve = [] if is_difference else self.model.all("satisfying")
            yield from (f"# assume: {self.of_point(line, point)}" for line in (*on_curve, *self.relations))
        yield from (f"# assume: {text}" for text in (*map(_spelt, self.system.all("assume")), *assumed))
        expected = {
            "ladder": [f"doubling({two})", f"addition({two}, {three})"],
            "diffadd": [f"addition({two}, {three})"],
            "addition": [f"addition({one}, {two})"],
            "doubling": [f"doubling({one})"],
            "tripling": [f"addition(doubling({one}), {one})"],
            "negation": [f"negation({one})"],
            "scaling": [one],
        }[self.operation]
        yield from (
            f"{self.point(point)} := {value};" for point, value in zip(self.given, expected, strict=True)
        )
        yield f"{', '.join(formula.outputs)} := formula({', '.join(formula.inputs)});"
        for point in self.given:
            for line in self.system.all("satisfying"):
                name, text = line.tokens()[0].text, self.of_point(line, point)
                defines = self.definitions.get(name) is line and name not in self.coordinates
                is_checked = not defines or f"{name}{point}" in formula.outputs
                yield f"simplify({text});" if is_checked else text.replace("=", ":=") + ";"

    def stated(self) -> list[tuple[int, str]]:
        """The model's coordinates that the system determines: x alone, if it is X and Z."""
        return [(place, name) for place, name in enumerate(self.coordinates, 1) if name in self.definitions]

    def difference(self, place: int, coordinate: str) -> str:
        """Makes point 1 the difference of the others. Where `x = X/Z`, X is assigned: that is quicker to check."""
        match [token.text for token in self.definitions[coordinate].tokens()]:
            case [_, "=", top, "/", bottom, ""] if top in self.variables and bottom in self.variables:
                return f"{top}1 := difference[{place}]*{bottom}1;"
        return f"# assume: {self.of_point(self.definitions[coordinate], 1).partition('=')[2]} = difference[{place}]"
