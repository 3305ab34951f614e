"""Picks the formula for each role, such as doubling: the user's, a built-in script, or other roles in a row."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ecgen.curve.models import INFINITY, Equation, Montgomery, Point, Weierstrass
from ecgen.curve.parameters import Curve
from ecgen.curve.role_trial import Violation
from ecgen.curve.roles import ROLES, TWISTED, Role
from ecgen.curve.spelling import spell_element
from ecgen.errors import InputError, did_you_mean, excerpt
from ecgen.field.element import Element, Field
from ecgen.formula.composing import Composer
from ecgen.formula.graph import Constant, Formula
from ecgen.script.checking.check import check_as_read
from ecgen.script.constants import as_constant
from ecgen.script.load import load_builtin, load_script
from ecgen.script.lower import without_dead_code
from ecgen.script.model import Script, ScriptSetting

Defines = Mapping[str, Constant]

ROLE_PREFIX = "role_"
_LARGEST_TWIST_PART = 16  # of mu in a = -3 mu^2; see `_small_twist`


@dataclass(frozen=True)
class RoleFormula:
    role: str
    formula: Formula
    origin: str  # a script's name, or the roles that it is composed of
    is_users: bool = False
    used_defines: frozenset[str] = frozenset()
    is_only_sampled: bool = False  # the user's, and tested on samples only, as role_decision.py gave up
    warnings: tuple[str, ...] = ()

    def as_kernel(self, model: str) -> Formula:
        """The formula under the name that a library gives it, and with its role's loop state if it has one."""
        role = ROLES[model].get(self.role)
        return replace(self.formula, name=ROLE_PREFIX + self.role, state=role.state if role else None)


def curve_constants(equation: Equation) -> dict[str, Constant]:
    """What a role's script may use by name, either free or as an input."""
    return {name: as_constant(value) for name, value in _named_values(equation).items()}


def _named_values(equation: Equation) -> dict[str, Element]:
    return equation.coefficients | ({"a24": equation.a24} if isinstance(equation, Montgomery) else {})


def choose_formulas(curve: Curve, defines: Defines | None = None) -> dict[str, RoleFormula]:
    """The formula for each role. Refuses a script of the user's that does not fit its role."""
    roles = ROLES[curve.model]
    for name, path in curve.formulas.items():
        if name not in roles:
            raise InputError(
                f"[formulas] gives {path.name} the unknown role {excerpt(name)}; {did_you_mean(name, roles)}"
                f"the roles for the {curve.model} model are {', '.join(roles)}"
            )
    chosen: dict[str, RoleFormula] = {}
    for name, role in roles.items():
        parts = [chosen[part] for part in role.parts]
        if name in curve.formulas:
            chosen[name] = _users_formula(curve, name, curve.formulas[name], defines or {})
        elif _builtin_stem(curve.equation, role) and not any(part.is_users for part in parts):
            chosen[name] = builtin_formula(curve.equation, name)
        else:
            formula = _compose(name, role, [part.formula for part in parts])
            chosen[name] = RoleFormula(name, formula, ", then ".join(role.parts))
    if "ladder_step" in roles:
        if {"ladder_step", "ladder_sum_step"} <= set(curve.formulas):
            raise InputError("[formulas] has both ladder_step and ladder_sum_step; the ladder takes only one")
        del chosen["ladder_sum_step" if "ladder_step" in curve.formulas else "ladder_step"]
    return chosen


def builtin_formula(equation: Equation, name: str) -> RoleFormula:
    stem, mu = _builtin_stem(equation, ROLES[equation.model][name]), _small_twist(equation)
    constants = _named_values(equation) | ({"mu": mu} if mu else {})
    return RoleFormula(name, bound_builtin(stem, constants, equation.field), stem)


def bound_builtin(stem: str, constants: Mapping[str, Element], field: Field) -> Formula:
    """A built-in script's formula, with these constants in the place of the inputs of their names."""
    values = {name: as_constant(value) for name, value in constants.items()}
    return _bind(load_builtin(stem, setting=_setting(field)), values).formula(field.prime)


def _setting(field: Field) -> ScriptSetting:
    return ScriptSetting(field.prime, field.degree, field.non_residue, has_role=True)


def _builtin_stem(equation: Equation, role: Role) -> str:
    for a, stem in role.scripts.items():
        if _small_twist(equation) if a == TWISTED else a is not None and equation.coefficients["a"] == a:
            return stem
    return role.scripts.get(None, "")


def _small_twist(equation: Equation) -> Element | None:
    """mu, if a = -3 mu^2 and a product by mu costs only additions."""
    mu = (equation.a / -3).sqrt() if isinstance(equation, Weierstrass) else None
    if mu and all(min(part, equation.field.prime - part) <= _LARGEST_TWIST_PART for part in mu.parts):
        return mu
    return None


def _bind(script: Script, constants: Defines) -> Script:
    """Turns the inputs that are named after constants into those constants."""
    nodes = list(script.nodes)
    for name, position in script.inputs.items():
        if name in constants:
            nodes[position] = replace(nodes[position], kind="const", args=(), value=constants[name])
    inputs = {name: position for name, position in script.inputs.items() if name not in constants}
    return replace(script, nodes=tuple(nodes), inputs=inputs)


def _users_formula(curve: Curve, name: str, path: Path, defines: Defines) -> RoleFormula:
    role, constants = ROLES[curve.model][name], curve_constants(curve.equation)
    script = load_script(path, {**defines, **constants}, _setting(curve.field))
    # An input called A, say, is the curve's A only if the role has no place for it.
    if len(script.inputs) > len(role.inputs.split()):
        script = _bind(script, constants)
    if curve.extension_degree == 1:
        script.require_base_field()
    for kind, found, wanted in (
        ("inputs", script.inputs, role.inputs),
        ("outputs", script.outputs, role.outputs),
    ):
        if len(found) != len(wanted.split()):
            raise script.error(
                f"the role {name} has the {kind} ({wanted}), but this script has ({' '.join(found)}); "
                f"list them under `# {kind}:`"
            )
    formula = script.formula(curve.prime)
    from ecgen.curve.role_decision import decide_role  # loads SymPy, which is slow

    decision = decide_role(curve, name, formula)
    if violation := decision.violation:
        error = script.error(
            f"this formula breaks the group law in the role {name}: it is wrong for {violation.kind}. "
            f"From ({role.inputs}) it must give ({role.outputs}), which is {role.meaning}; "
            f"its inputs were taken in the order ({' '.join(script.inputs)})"
        )
        raise InputError(f"{error}\nIt fails for\n{_spell_violation(violation, script)}")
    report = check_as_read(script, {**defines, **constants})
    report.raise_if_failed()
    origin = f"the user's {script.name}"
    return RoleFormula(name, formula, origin, True, report.used_defines, not decision.exact, report.warnings)


def _spell_violation(violation: Violation, script: Script) -> str:
    def spell(point: Point) -> str:
        parts = ("infinity" if value is None else spell_element(value) for value in (point.x, point.y))
        return "the neutral point" if point == INFINITY else f"({', '.join(parts)})"

    def values(names: Iterable[str], elements: Sequence[Element]) -> str:
        return ", ".join(f"{n} = {spell_element(x)}" for n, x in zip(names, elements, strict=True))

    lines = [f"{name} = {spell(point)}" for name, point in zip("PQ", violation.points, strict=False)]
    lines.append(f"given as {values(script.inputs, violation.inputs)}")
    lines.append(f"where it gives {values(script.outputs, violation.outputs)}")
    return "\n".join(f"    {line}" for line in lines)


def _compose(name: str, role: Role, parts: Sequence[Formula]) -> Formula:
    """Chains formulas. Each takes the outputs of the one before, then as many of the role's inputs as it lacks."""
    composer = Composer(role.inputs.split())
    unused = iter(range(len(composer.operations)))
    results: list[int] = []
    for part in parts:
        results = composer.call(part, results + [next(unused) for _ in part.inputs[len(results) :]])
    return without_dead_code(
        name, composer.operations, dict(zip(role.outputs.split(), results, strict=False))
    )
