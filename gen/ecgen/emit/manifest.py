"""Describes a library that has just been made, as its manifest."""

from collections.abc import Mapping

from msgspec.structs import replace

from ecgen.compile.code import Compiled, CompiledRoutine
from ecgen.compile.definitions import FormulaKernel, LaneKernel, RoutineDefinition
from ecgen.emit.selection import Selection
from ecgen.emit.self_test import example_of
from ecgen.emit.sizes import library_sizes
from ecgen.field.plan import FieldType
from ecgen.field.shape import shape_of
from ecgen.formula.choices import Choices
from ecgen.library.compiled import CompiledLibrary
from ecgen.library.core.api import Function
from ecgen.library.core.lanes import describe_layouts
from ecgen.library.core.statements import describe_formula
from ecgen.manifest.digests import digest_of
from ecgen.manifest.model import (
    FORMAT_VERSION,
    AbiRecord,
    BoundsRecord,
    ElementRecord,
    FieldRecord,
    FunctionRecord,
    KernelRecord,
    Manifest,
)
from ecgen.prove.classes import CLASSES, EVERY_KERNEL, ONLY_TESTED, UNPROVED_FUNCTION, theorems_for
from ecgen.version import LICENSE_TAG, VERSION


def draft_manifest(selection: Selection, compiled: CompiledLibrary, files: Mapping[str, str]) -> Manifest:
    """The manifest without the outcome of the proofs, which `with_proofs` adds."""
    library = selection.library
    definitions = library.kernels.operations
    return Manifest(
        generator="ecgen",
        format_version=FORMAT_VERSION,
        version=VERSION,
        license=LICENSE_TAG,
        name=library.name,
        kernel_prefix=compiled.name if compiled.name != library.name else None,
        arguments=library.arguments,
        paths=[target.name for target in compiled.targets],
        vector_paths=[target.name for target in compiled.vectors],
        abi=AbiRecord(
            keep_frame_pointer=library.options.abi.keep_frame_pointer,
            reserved=list(library.options.abi.reserved),
        ),
        plan={kind: field_record(field, library.options.choices) for kind, field in library.fields.items()},
        curve=library.curve,
        elements={
            constant.name: ElementRecord(type=constant.field.name, parts=list(map(hex, constant.parts)))
            for constant in library.constants
        },
        words={kind: struct.words for kind, struct in library.structs.items()},
        functions={
            f"{library.name}_{function.name}": _function_record(function, selection, compiled)
            for function in library.functions
        },
        formulas={
            name: describe_formula(script)
            for name, definition in definitions.items()
            for script in [definition.script if isinstance(definition, LaneKernel) else definition]
            if isinstance(script, FormulaKernel) and script.is_script
        },
        routines={
            name: definition.statement
            for name, definition in definitions.items()
            if isinstance(definition, RoutineDefinition) and definition.statement
        },
        lanes=describe_layouts(definitions.values(), compiled.vectors),
        kernels={kernel.symbol: _kernel_record(kernel) for kernel in compiled.in_assembly},
        proof={
            "every_kernel": EVERY_KERNEL,
            "classes": {name: proof_class.shows for name, proof_class in CLASSES.items()},
            "theorems": theorems_for(definitions),
            "only_tested": list(ONLY_TESTED),
        },
        sizes=library_sizes(selection, compiled),
        files={name: digest_of(text.encode()) for name, text in files.items()},
    )


def with_proofs(manifest: Manifest, classes: Mapping[str, str]) -> Manifest:
    """Adds the outcome of the proofs. `classes` says which kind of proof each symbol has (see prove/classes.py)."""
    return replace(
        manifest,
        kernels={
            symbol: replace(kernel, proof_class=classes[symbol])
            for symbol, kernel in manifest.kernels.items()
        },
        functions={
            symbol: replace(function, proof=CLASSES[classes[function.kernels[0]]].of_function)
            if function.kernels
            else function
            for symbol, function in manifest.functions.items()
        },
    )


def field_record(field: FieldType, choices: Choices) -> FieldRecord:
    plan = field.plan
    record = FieldRecord(
        prime=hex(plan.prime),
        shape=str(shape_of(plan.prime).kind),
        bits=plan.bits,
        bytes=plan.byte_length * field.degree,
        limbs=plan.limbs,
        spare_bits=plan.spare_bits,
        reduction=plan.reduction,
        layout=plan.layout,
        radix=hex(plan.montgomery_r),
        bound=hex(plan.bound),
        degree=1,
    )
    if field.degree == 1:
        return record
    product = "karatsuba" if choices.uses_karatsuba(plan.limbs) else "schoolbook"
    return replace(record, degree=2, i_squared=plan.i_squared, product=product)


def _function_record(function: Function, selection: Selection, compiled: CompiledLibrary) -> FunctionRecord:
    library = selection.library
    versions = compiled.operations.get(function.kernel, {})
    symbols = [kernel.symbol for target, kernel in versions.items() if target.processor]
    return FunctionRecord(
        signature=function.signature(library.name),
        contract=function.contract,
        returns=function.returns,
        arguments=function.arguments,
        inputs=[argument.name for argument in function.arguments if argument.is_read],
        outputs=[argument.name for argument in function.arguments if argument.is_result],
        constant_time=function.is_constant_time,
        formula=function.kernel if function.kernel != function.name else None,
        counts=function.counts,
        kernels=symbols,
        proved=bool(symbols) and library.kernels.proves(function.kernel),
        proof=UNPROVED_FUNCTION,
        vector_paths=_vector_paths(function, selection, compiled),
        example=example_of(library, function) if library.options.patterns else None,
    )


def _vector_paths(function: Function, selection: Selection, compiled: CompiledLibrary) -> list[str]:
    """The paths on which the function computes in vector lanes. Reading a table with vectors does not count."""
    definitions, graph = selection.library.kernels.operations, selection.graph
    if not any(isinstance(definition, LaneKernel) for definition in definitions.values()):
        return []
    in_lanes = [
        name for name in graph.kernels(graph.needs(function)) if isinstance(definitions[name], LaneKernel)
    ]
    return [
        target.name
        for target in compiled.vectors
        if any(target in compiled.operations[name] for name in in_lanes)
    ]


def _kernel_record(kernel: Compiled) -> KernelRecord:
    contract, shared = kernel.contract, None
    if contract.is_shared and contract.field:
        shared = BoundsRecord(field=contract.field.name, bounds=[hex(bound) for _, bound in contract.bounds])
    return KernelRecord(
        path=kernel.target.name,
        instructions=len(kernel.function.instructions),
        multiplications=contract.multiplications,
        stack_bytes=kernel.function.stack_bytes,
        arguments=[
            f"{parameter.role} {parameter.name} {parameter.words}" for parameter in contract.parameters
        ],
        routine=isinstance(kernel, CompiledRoutine),
        local=contract.is_local,
        contract=shared,
    )
