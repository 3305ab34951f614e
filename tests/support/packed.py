"""The kernels of a loop in packed lanes, apart from a library: printed and proved."""

import functools
from dataclasses import dataclass
from unittest import mock

from ecgen.compile.definitions import LaneKernel
from ecgen.compile.fields import plan_field
from ecgen.curve.models import Edwards, Montgomery
from ecgen.curve.role_formulas import builtin_formula
from ecgen.field.element import Field
from ecgen.field.plan import FieldType
from ecgen.formula.choices import Choices
from ecgen.lanes.short.form import ShortForm
from ecgen.library.compiled import compile_library
from ecgen.library.contents import make_library
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.lanes import describe_layouts
from ecgen.library.core.packed import add_packed
from ecgen.library.core.packed_loop import SCAN, PackedPlan
from ecgen.library.core.statements import describe_formula
from ecgen.library.curves.packed_steps import cached_ladder_steps, edwards_steps, ladder_steps
from ecgen.library.options import Options
from ecgen.library.request import read_request
from ecgen.machine.processor import Abi
from ecgen.statements.part import to_json
from ecgen.targets.registry import BY_NAME
from ecgen.targets.x86.architecture import X86_64
from support.proofs import constants_of, file_proof, nasm_file

NO_RIVAL = 10**9  # cycles


def whether_or_not_faster():
    return mock.patch("ecgen.library.core.lanes._WORTHWHILE", 100)


@dataclass(frozen=True)
class Printed:
    manifest: dict
    path: str
    bodies: dict  # by LOOP_STEP
    table: str
    gas: dict  # the bodies in that syntax

    def operation(self, step):
        return f"{BY_NAME[self.path].packed_prefix}_{step}"

    def loop(self, step):
        return self.manifest["lanes"][self.path][step.partition("_")[0]]

    def prove(self, step, body=None, **manifest):
        symbol = f"t_{self.path}_{self.operation(step)}"
        text = nasm_file({symbol: body or self.bodies[step]}, self.table, local=[symbol])
        return file_proof(self.manifest | {"kernels": {symbol: {"local": True}}} | manifest, text).prove(
            symbol
        )


def _plan(field):
    plan = field.plan
    numbers = {"prime": plan.prime, "radix": plan.montgomery_r, "bound": plan.bound}
    extension = {"product": "schoolbook", "i_squared": plan.i_squared} if field.degree == 2 else {}
    return (
        {key: hex(value) for key, value in numbers.items()}
        | {"limbs": plan.limbs, "degree": field.degree}
        | extension
    )


@functools.cache
def printed(curve, path="ifma"):
    """Those of a built-in curve."""
    with whether_or_not_faster():
        library = make_library(read_request(Options(curve=curve, targets=(path,), allow=("weak-curve",))))
    return printed_from(library.kernels, library.fields, BY_NAME[path])


def curve_plan(kind, field, constant, form):
    """`constant` is a24 for the ladder, and a for an Edwards curve's sums."""
    if kind == "sums":
        steps, entry = edwards_steps(
            Edwards(field(constant), field(7)), {}, form.stored_scale, form.slots, has_window=True
        )
        return PackedPlan(
            steps, {"extended_double": 4, "add": 1, "negate": 1, SCAN: 1, "mixed_add": 0}, (entry, 4)
        )
    equation = Montgomery(4 * field(constant) - 2, field(1))
    step = builtin_formula(equation, "ladder_sum_step").as_kernel("montgomery")
    return PackedPlan(
        cached_ladder_steps(equation, step) if form.slots == 8 else ladder_steps(step), {"step": 1}
    )


@functools.cache
def in_short_limbs(kind, prime, constant, path, abi=None):
    """Those of `curve_plan`, for any prime. Raises ValueError with the reason if they do not fit."""
    field, kernels = FieldType("fe", plan_field(prime)), KernelSet([BY_NAME[path]])

    def plans(form):
        return [curve_plan(kind, Field(prime), constant, form)] if isinstance(form, ShortForm) else []

    if not add_packed(kernels, kind, plans, field, NO_RIVAL):
        raise ValueError(kernels.lane_verdicts[kind][path]["reason"])
    return printed_from(kernels, {"fe": field}, BY_NAME[path], abi=abi)


def printed_from(kernels, fields, target, only=None, abi=None):
    prefix, abi = f"{target.packed_prefix}_", abi or Abi()
    named = (
        x for name, x in kernels.operations.items() if name.startswith(prefix) and isinstance(x, LaneKernel)
    )
    definitions = [*filter(only, named)]
    compiled = compile_library("t", definitions, Choices(), abi, [target.scalar], [target])
    assembly, layouts = X86_64.printer(compiled.listing(X86_64)), describe_layouts(definitions, [target])
    manifest = {
        "name": "t",
        "abi": {"reserved": list(abi.reserved), "keep_frame_pointer": abi.keep_frame_pointer},
        "plan": {name: _plan(field) for name, field in fields.items()},
        "formulas": {x.name: to_json(describe_formula(x.script)) for x in definitions if x.script},
        "lanes": {target.tag: {name: to_json(loop) for name, loop in layouts[target.tag].items()}},
    }
    bodies, gas = (
        {x.function.name.partition(prefix)[2]: syntax.body(x.function) for x in assembly.entries}
        for syntax in (assembly.nasm, assembly.gas)
    )
    return Printed(manifest, target.name, bodies, constants_of(assembly), gas)
