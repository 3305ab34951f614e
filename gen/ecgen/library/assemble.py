"""Puts together the library that the options ask for."""

from dataclasses import dataclass

from ecgen.field.plan import FieldPlan
from ecgen.field.primes import default_name, read_prime
from ecgen.field.shape import shape_of
from ecgen.formula.graph import Constant
from ecgen.library.fields import add_extension, add_prime_field
from ecgen.library.kernels import KernelSet
from ecgen.library.model import Library
from ecgen.library.options import Options
from ecgen.library.scripts import CheckedScript, add_scripts, check_scripts, spell_constant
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


def read_request(options: Options) -> Request:
    assert options.prime is not None
    prime = read_prime(options.prime)
    plan = plan_field(prime, options.limbs)
    defines = dict(parse_defines(list(options.defines)))
    scripts = check_scripts(options.formulas, defines, prime, options.ext)
    return Request(options, options.name or default_name(prime), plan, defines, scripts)


def assemble(request: Request) -> Library:
    options, name = request.options, request.name
    spelling = shape_of(request.plan.prime).spelling
    arguments = {"prime": spelling, **options.code_arguments()}
    if request.scripts:
        arguments["formula"] = [script.file_name for script in request.scripts]
    if request.defines:
        arguments["define"] = [f"{key}={spell_constant(value)}" for key, value in request.defines.items()]
    library = Library(
        name, f"arithmetic modulo p = {spelling}", arguments, options.abi, KernelSet(name, options.choices)
    )
    field = add_prime_field(library, "fe", request.plan, "The field F_p")
    if options.ext == 2:
        field = add_extension(library, field)
    if request.scripts:
        add_scripts(library, request.scripts, field)
    used = {define for checked in request.scripts for define in checked.script.used_defines}
    library.warnings += [f"--define {key} is used by no script" for key in request.defines if key not in used]
    return library
