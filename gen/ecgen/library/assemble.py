"""Puts together the library that the options ask for."""

from dataclasses import dataclass, replace
from pathlib import Path

from ecgen.curve.catalogue import load_curve
from ecgen.curve.plans import CombSize
from ecgen.errors import excerpt
from ecgen.field.plan import FieldPlan
from ecgen.field.primes import default_name, read_prime
from ecgen.field.shape import shape_of
from ecgen.formula.graph import Constant
from ecgen.library.curve_design import (
    CurveDesign,
    curve_arguments,
    default_curve_name,
    design_curve,
    without_slow_repetition,
)
from ecgen.library.curves import add_curve
from ecgen.library.fields import add_extension, add_prime_field
from ecgen.library.kernels import FieldType, KernelSet
from ecgen.library.model import Library
from ecgen.library.options import Options
from ecgen.library.scripts import CheckedScript, add_scripts, check_scripts, spell_constant
from ecgen.library.tuning import read_tuning
from ecgen.limb.reductions.choice import plan_field
from ecgen.script.load import parse_defines


@dataclass(frozen=True)
class Request:
    """The options, with everything that they name read and checked."""

    options: Options
    name: str
    plan: FieldPlan
    defines: dict[str, Constant]
    scripts: list[CheckedScript]
    design: CurveDesign | None = None
    warnings: tuple[str, ...] = ()


def read_request(options: Options) -> Request:
    defines, design = dict(parse_defines(list(options.defines))), None
    if options.curve is None:
        assert options.prime is not None
        prime = read_prime(options.prime)
        name = options.name or default_name(prime)
        options, warnings = _tuned(options, prime, None)
    else:
        curve = load_curve(options.curve)
        options, warnings = _tuned(options, curve.prime, curve.name)
        if options.comb is None and options.choices.comb != "auto":
            options = replace(options, comb=options.choices.comb)
        comb = CombSize.default(curve) if options.comb is None else CombSize.parse(options.comb)
        prime, name = curve.prime, options.name or default_curve_name(curve)
        options = replace(options, ext=max(options.ext, curve.extension_degree))
        design = design_curve(curve, comb, defines, options.choices.window, not options.no_endomorphism)
    plan = plan_field(prime, options.limbs, options.choices)
    if design:
        design = without_slow_repetition(
            design, FieldType("fe", plan, design.curve.extension_degree), options.choices
        )
    scripts = check_scripts(options.formulas, defines, prime, options.ext)
    return Request(options, name, plan, defines, scripts, design, warnings)


def _tuned(options: Options, prime: int, curve: str | None) -> tuple[Options, tuple[str, ...]]:
    if options.tuning is None:
        return options, ()
    tuning = read_tuning(Path(options.tuning), prime, options.limbs, curve, options.choices)
    return replace(options, choices=tuning.choices), tuning.warnings


def assemble(request: Request) -> Library:
    options, name, design = request.options, request.name, request.design
    spelling = shape_of(request.plan.prime).spelling
    arguments = (curve_arguments(options) if design else {"prime": spelling}) | options.code_arguments()
    subject = f"{'an elliptic curve' if design else 'arithmetic'} modulo p = {spelling}"
    if request.scripts:
        arguments["formula"] = [script.file_name for script in request.scripts]
    if request.defines:
        arguments["define"] = [f"{key}={spell_constant(value)}" for key, value in request.defines.items()]
    library = Library(name, subject, arguments, options.abi, KernelSet(name, options.choices))
    field = add_prime_field(library, "fe", request.plan, "The field F_p")
    if options.ext == 2:
        field = add_extension(library, field)
    if design:
        add_curve(library, design)
    if request.scripts:
        add_scripts(library, request.scripts, field)
    used = {define for checked in request.scripts for define in checked.script.used_defines}
    used |= design.used_defines if design else set()
    library.warnings += [f"--define {key} is used by no script" for key in request.defines if key not in used]
    library.warnings += request.warnings
    library.warnings += [
        f"the tuning file orders {excerpt(formula)}, which this library does not have"
        for formula, _ in options.choices.order_seeds
        if formula not in library.kernels.operations
    ]
    return library
