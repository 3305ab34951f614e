"""The formula that applies the endomorphism psi (see endomorphism.py) to a point in a table of multiples."""

from ecgen.curve import coordinates
from ecgen.curve.endomorphism import Endomorphism, Scaling
from ecgen.curve.models import Edwards
from ecgen.curve.parameters import Curve
from ecgen.curve.role_formulas import RoleFormula, bound_builtin
from ecgen.errors import CheckError
from ecgen.formula.composing import Composer
from ecgen.formula.evaluate import evaluate
from ecgen.formula.graph import Formula
from ecgen.script.lower import without_dead_code


def psi_formula(curve: Curve, endomorphism: Endomorphism) -> RoleFormula:
    """The checked formula for psi. It maps (x, y), or on an Edwards curve the form `coordinates.cached`."""
    psi, equation = endomorphism.psi, curve.equation
    stem, constants = "jac_psi", psi.constants
    if isinstance(equation, Edwards) and isinstance(psi, Scaling):
        stem, constants = "ted_psi", constants | {"ct": 2 * psi.cx * equation.d / equation.d.conjugate()}
    elif isinstance(equation, Edwards):
        stem, constants = "ted_psi_by_montgomery", constants | {"d": equation.d}
    formula = bound_builtin(stem, constants, curve.field)
    if psi.conjugates:
        formula = _on_conjugates(formula)
    _check(curve, endomorphism.eigenvalue, formula)
    return RoleFormula("psi", formula, f"conjugation, then {stem}" if psi.conjugates else stem)


def _on_conjugates(formula: Formula) -> Formula:
    composer = Composer(formula.inputs)
    results = composer.call(formula, [composer.apply("conj", place) for place in range(len(formula.inputs))])
    outputs = {name: result for (name, _), result in zip(formula.outputs, results, strict=True)}
    return without_dead_code(formula.name, composer.operations, outputs)


def _check(curve: Curve, eigenvalue: int, formula: Formula) -> None:
    equation, field = curve.equation, curve.field
    form = coordinates.cached if isinstance(equation, Edwards) else coordinates.affine
    outputs = evaluate(formula, form(equation, curve.generator, field.non_square), field)
    if not coordinates.represents(form, equation, outputs, curve.multiply(eigenvalue)):
        raise CheckError(
            f"the formula for psi does not give [lambda]G on {curve.name}; use --no-endomorphism"
        )
