"""Lists a library's *sections*, its groups of functions, in the files' order. Each one's C may call earlier ones."""

from ecgen.compile.fields import plan_field
from ecgen.curve.models import Edwards
from ecgen.errors import excerpt
from ecgen.field.plan import FieldType
from ecgen.field.primes import spell_prime
from ecgen.library.batches.arrays import array_section
from ecgen.library.batches.points import point_batch_section
from ecgen.library.batches.repeats import repeat_section
from ecgen.library.core.constants import read_constants
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.model import Library, Section
from ecgen.library.curves.description import describe_curve
from ecgen.library.curves.design import CurveDesign, curve_arguments
from ecgen.library.curves.extras import point_extras_section
from ecgen.library.curves.ladder import ladder_section
from ecgen.library.curves.ladder_routines import NOT_THE_RFCS
from ecgen.library.curves.many import many_terms_section
from ecgen.library.curves.points import point_section
from ecgen.library.curves.ties import with_untied_roles
from ecgen.library.curves.whole_curve import has_whole_curve, whole_curve_section
from ecgen.library.fields.extension import extension_section
from ecgen.library.fields.extras import field_extras_section
from ecgen.library.fields.prime import prime_field_section
from ecgen.library.options import Arguments
from ecgen.library.primitive_roots import read_primitive_roots
from ecgen.library.request import Request
from ecgen.library.scripts import add_scripts, spell_constant


def make_library(request: Request) -> Library:
    options, design = request.options, request.design
    subject = f"{'an elliptic curve' if design else 'arithmetic'} modulo {_modulus(request.plan.prime)}"
    kernels = KernelSet(options.vector_paths)
    library = Library(request.name, subject, _arguments(request), options, kernels)
    field = FieldType("fe", request.plan)
    _add_field(library, prime_field_section(kernels, field, "The field F_p"))
    if options.ext == 2:
        _add_field(library, extension_section(kernels, field))
    if design:
        _add_curve(library, design)
    _add_given_elements(library)
    if request.scripts:
        add_scripts(library, request.scripts, request.field)
    if options.batch:
        scripts = {f"batch_{checked.formula.name}": checked.formula.name for checked in request.scripts}
        library.add(repeat_section(library, "Batches of formulas", request.field, scripts))
    library.warnings += _unused_inputs(request, kernels)
    return library


def _modulus(prime: int) -> str:
    spelling = spell_prime(prime)
    return f"p = {spelling}" if spelling[0].isdigit() else f"the prime of {spelling}, p = {prime:#x}"


def _add_field(library: Library, section: Section) -> None:
    library.add(section)
    library.add(field_extras_section(library.fields[section.type]))
    library.add(array_section(library, library.fields[section.type]))


def _add_curve(library: Library, design: CurveDesign) -> None:
    field = library.fields["fe2" if design.curve.extension_degree == 2 else "fe"]
    scalars = FieldType("scalar", plan_field(design.curve.order, layout=field.plan.layout))
    design = with_untied_roles(design, field)
    library.curve = describe_curve(design)
    library.warnings += design.warnings
    kernels = library.kernels
    _add_field(library, prime_field_section(kernels, scalars, "Scalars, modulo the order", merged=False))
    if design.curve.dh:
        library.add(ladder_section(kernels, design, field))
        if not kernels.proves("dh"):
            library.warnings.append(NOT_THE_RFCS)
        library.add(
            repeat_section(library, "Batches", field, {"batch_dh": "dh", "batch_dh_public": "dh_public"})
        )
        return
    library.add(points := point_section(kernels, design, field, scalars))
    library.add(point_extras_section(design.curve, field))
    library.add(many_terms_section(library, design, points))
    library.add(point_batch_section(library, field, isinstance(design.curve.equation, Edwards)))
    if has_whole_curve(design.curve):
        library.add(whole_curve_section(kernels, design, field, points.structs["point"]))


def _add_given_elements(library: Library) -> None:
    library.constants = read_constants(library.options.constants, library.fields)
    library.primitive_roots = read_primitive_roots(library.options.primitive_roots, library.fields)
    given = {
        "constant": [f"{constant.name}={constant.spelling}" for constant in library.constants],
        "primitive-root": [f"{kind}={root}" for kind, root in library.primitive_roots.items()],
    }
    library.arguments |= {option: values for option, values in given.items() if values}


def _arguments(request: Request) -> Arguments:
    options = request.options
    subject: Arguments = {"prime": spell_prime(request.plan.prime)}
    arguments = (curve_arguments(options) if request.design else subject) | options.code_arguments()
    if request.scripts:
        arguments["formula"] = [script.file_name for script in request.scripts]
    if request.defines:
        arguments["define"] = [f"{key}={spell_constant(value)}" for key, value in request.defines.items()]
    return arguments


def _unused_inputs(request: Request, kernels: KernelSet) -> list[str]:
    formulas = {checked.formula.name for checked in request.scripts} | kernels.operations.keys()
    return [
        *request.warnings,
        *(
            f"the tuning file orders {excerpt(formula)}, which this library does not have"
            for formula, _ in request.options.choices.order_seeds
            if formula not in formulas
        ),
    ]
