"""What a script's function promises and requires, in the words of the header and the bindings."""

import itertools
from collections.abc import Iterator
from pathlib import Path

from ecgen.curve.models import Equation
from ecgen.curve.roles import ROLES, TWISTED
from ecgen.script.load import BUILTIN_FOLDER
from ecgen.script.model import Script
from ecgen.script.report import CheckReport

_STANDINGS = {
    "exact": "passed its check (exact)",
    "probabilistic": "passed its check (probabilistic)",
    "sampled": "was only sampled, so its check has no error bound",
    "no checks": "has no check line",
}
# The curve model of a built-in script, by the first word of its name.
_MODELS = {"jac": "weierstrass", "hom": "weierstrass", "ted": "edwards", "ladder": "montgomery"}


def script_contract(summary: str, script: Script, report: CheckReport) -> str:
    sentences = [f"{summary}; the script {_STANDINGS[report.verdict]}", *_requirements(script, report)]
    return ". ".join(sentence.rstrip(".") for sentence in sentences)


def _requirements(script: Script, report: CheckReport) -> Iterator[str]:
    if _is_built_in(script):
        yield _opening_comment(script)
    if report.group_law:
        yield f"It is for {report.group_law}"
    if required := dict.fromkeys((*script.preconditions, *report.group_law_assumes)):
        yield f"The caller must ensure that {'; '.join(required)}"
    # Nothing tests whether a script meets the preconditions of those that it inlines.
    inlined = {callee.name: callee for callee in script.included}
    for name, callee in inlined.items():
        if _is_built_in(callee):
            yield f"It inlines {name}: {_opening_comment(callee)}"
        if callee.preconditions:
            yield f"The arguments of {name} must be such that {'; '.join(callee.preconditions)}"


def _is_built_in(script: Script) -> bool:
    return Path(script.source.filename).parent == BUILTIN_FOLDER


def _opening_comment(script: Script) -> str:
    """The comment at the head of a built-in script, which says which curves and points it is for."""
    lines = itertools.takewhile(
        lambda line: not line.startswith("# inputs:"), script.source.text.splitlines()
    )
    return " ".join(line.removeprefix("# ") for line in lines)


def require_fit(script: Script, equation: Equation) -> None:
    """Refuses a built-in script that is for other curves than the library's.

    A script may inline one for another model, as a map between two models does.
    """
    for part in filter(_is_built_in, (script, *script.included)):
        model = _MODELS[part.name.partition("_")[0]]
        if model != equation.model and part is script:
            raise script.error(
                f"{script.name} is for the {model} model, but this curve has the {equation.model} model; "
                "`ecgen list` shows the built-in scripts, and with --prime any of them can be compiled"
            )
        for role in ROLES[model].values() if model == equation.model else ():
            for a, stem in role.scripts.items():
                if stem == part.name and not _has_coefficient(equation, a):
                    fitting = next(
                        s for key, s in role.scripts.items() if s and _has_coefficient(equation, key)
                    )
                    wanted = "-3 times a square" if a == TWISTED else a
                    raise script.error(
                        f"{part.name} is only right where the coefficient a is {wanted}, which it is not on this "
                        f"curve; use {fitting}"
                    )


def _has_coefficient(equation: Equation, a: int | str | None) -> bool:
    """Whether the curve's a is this one. None stands for any, and TWISTED for -3 times a square."""
    if a is None:
        return True
    own = equation.coefficients["a"]
    return (own / -3).is_square() if a == TWISTED else own == a
