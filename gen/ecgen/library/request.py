"""Reads and checks all that the options name, before any code is made."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from ecgen.compile.fields import plan_field
from ecgen.curve.catalogue import load_curve
from ecgen.curve.parameters import Curve
from ecgen.curve.plans import CombSize
from ecgen.errors import InputError
from ecgen.field.non_residue import option_non_residue
from ecgen.field.plan import FieldPlan, FieldType
from ecgen.field.primes import default_name, read_prime
from ecgen.formula.graph import Constant
from ecgen.library.curves.design import (
    SMALL_COMB,
    CurveDesign,
    design_curve,
    without_slow_repetition,
)
from ecgen.library.options import Options, listed
from ecgen.library.options.naming import default_library_name
from ecgen.library.scripts import CheckedScript, check_scripts
from ecgen.library.tuning import read_tuning
from ecgen.script.checking.defines import unused_defines
from ecgen.script.constants import parse_defines

_REMEDIES = {"weak-curve": "Choose another curve", "sampled-formula": "Write the formula more simply"}


@dataclass(frozen=True)
class Request:
    options: Options
    name: str
    plan: FieldPlan
    defines: dict[str, Constant]
    scripts: list[CheckedScript]
    design: CurveDesign | None = None
    warnings: tuple[str, ...] = ()

    @property
    def field(self) -> FieldType:
        """The field that scripts work in."""
        return FieldType.of(self.plan, self.options.ext)


def read_request(options: Options) -> Request:
    defines, design = dict(parse_defines(list(options.defines))), None
    if options.curve is None:
        assert options.prime is not None
        prime = read_prime(options.prime)
        name = options.name or default_library_name(default_name(prime))
        options, warnings = _tuned(options, prime, None)
    else:
        curve = load_curve(options.curve, options.non_residue)
        options, warnings = _tuned(options, curve.prime, curve.name)
        prime, name = curve.prime, options.name or default_library_name(curve.name)
        options = _for_curve(options, curve)
        design = _design(options, curve, defines)
    # From here on `allow` has only the permissions that the library needs. The command atop its files repeats them.
    options = replace(options, allow=tuple(design.risks) if design else ())
    plan = plan_field(prime, options.limbs, options.choices, layout=options.limb_layout)
    plan = replace(plan, non_residue=_non_residue(options, prime, design))
    options = replace(options, non_residue=str(plan.non_residue) if plan.non_residue else None)
    if design:
        design = without_slow_repetition(
            design, FieldType("fe", plan, design.curve.extension_degree), options.choices
        )
    equation = design.curve.equation if design else None
    scripts = check_scripts(options.formulas, defines, prime, options.ext, plan.non_residue, equation)
    warnings += tuple(
        unused_defines(defines, [checked.script for checked in scripts], _used_elsewhere(design, scripts))
    )
    return Request(options, name, plan, defines, scripts, design, warnings)


def _for_curve(options: Options, curve: Curve) -> Options:
    """Joins the options with the tuning file's choices, which they override, and with the curve's own field."""
    if options.window is not None:
        if curve.dh:
            raise InputError(
                "a Montgomery curve multiplies by a ladder, which has no window; leave out --window"
            )
        options = replace(options, choices=options.choices.changed(window=options.window))
    if options.comb is None and options.choices.comb != "auto":
        options = replace(options, comb=options.choices.comb)
    return replace(options, ext=max(options.ext, curve.extension_degree))


def _design(options: Options, curve: Curve, defines: dict[str, Constant]) -> CurveDesign:
    """Chooses the curve's formulas, windows and tables. Refuses an unsafe design, unless --allow permits it."""
    default_comb = SMALL_COMB if options.is_small else CombSize.default(curve)
    comb = default_comb if options.comb is None else CombSize.parse(options.comb)
    design = design_curve(
        curve, comb, defines, options.choices.window, not options.no_endomorphism, options.is_small
    )
    if options.allow is not None:
        _refuse_unwanted(design, listed(options.allow))
    return design


def _refuse_unwanted(design: CurveDesign, allowed: Collection[str]) -> None:
    """Refuses a library that would be unsafe, or that would lack a formula which the user asked for."""
    refused = [
        f"{'; '.join(causes)}. {_REMEDIES[permission]}, or give --allow {permission} to generate it all the same"
        for permission, causes in design.risks.items()
        if permission not in allowed
    ]
    refused += [
        f"the formula for {role} would not be used: with an endomorphism, tables are affine. "
        f"Give one for mixed_{role}, or add --no-endomorphism"
        for role in design.unused_roles
        if f"mixed_{role}" not in design.curve.formulas
    ]
    if refused:
        raise InputError("\n".join(refused))


def _used_elsewhere(design: CurveDesign | None, scripts: list[CheckedScript]) -> set[str]:
    """The defines that a curve's roles use, or the group law beside a script."""
    used = {name for checked in scripts for name in checked.report.used_defines}
    return used | design.used_defines if design else used


def _non_residue(options: Options, prime: int, design: CurveDesign | None) -> int | None:
    if options.non_residue is not None and options.ext == 1:
        raise InputError("--non-residue is i^2 in F_{p^2}, so it needs --ext 2")
    if design and design.curve.extension_degree == 2:
        return design.curve.field.non_residue
    return option_non_residue(options.non_residue, prime)


def _tuned(options: Options, prime: int, curve: str | None) -> tuple[Options, tuple[str, ...]]:
    """The options with the choices of their tuning file, if they name one, and that file's warnings."""
    if options.tuning is None:
        return options, ()
    tuning = read_tuning(
        Path(options.tuning), prime, options.limbs, curve, options.choices, options.limb_layout
    )
    return replace(options, choices=tuning.choices), tuning.warnings
