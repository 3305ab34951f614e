"""The section of the *batches* that call a script, or a curve's function, on each of many sets of arguments."""

from collections.abc import Callable
from functools import cache, partial

from ecgen.compile.definitions import FormulaKernel, RoutineDefinition
from ecgen.errors import InputError
from ecgen.field.plan import FieldType
from ecgen.lanes.limbs import Unfit
from ecgen.library.batches import plan
from ecgen.library.batches.groups import Groups
from ecgen.library.batches.plan import BatchSection
from ecgen.library.core.api import Argument, Function, LaneUse, c_names
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.model import Library

_SHARE_WITH_LANES = 0.55  # modelled: the time of a single call that uses lanes, over its time in scalar code


def repeat_section(library: Library, title: str, field: FieldType, names: dict[str, str]) -> BatchSection:
    """`names` gives the function that each batch repeats."""
    by_name = {function.name: function for function in library.functions}
    groups = cache(partial(Groups, library.kernels, field, library.options.choices))
    singles, functions = {}, []
    for name, repeated in names.items():
        if name in by_name:
            raise InputError(
                f"--batch makes {library.name}_{name}, which is taken; rename the script {repeated}"
            )
        single = singles[name] = by_name[repeated]
        function = batch_of(name, single)
        lanes = _lanes_for(library, groups, function, single)
        functions.append(plan.with_lanes(function, lanes, partial(plan.repeated_cases, single, lanes)))
    return BatchSection(title, field.name, tuple(functions), "batches", singles=singles)


def batch_of(name: str, single: Function) -> Function:
    """Describes the batch of this function. If that can fail, the batch has an array `ok` for its results."""
    *_, ok, count = c_names([*(argument.name for argument in single.arguments), "ok", plan.COUNT.name])
    arrays = [plan.on_arrays(argument, count) for argument in single.arguments]
    contract = f"{single.name} on each of {count} instances"
    if single.can_fail:
        verdicts = Argument(ok, "bytes", "output", count, meaning="verdicts")
        arrays.insert(sum(argument.is_result for argument in arrays), verdicts)
        contract += f"; {ok}[i] is what it returns for instance i, and this returns whether all are 1"
    arguments = (*arrays, Argument(count, "size_t", "count"))
    return Function(name, arguments, contract, single.returns, single=single.name)


def _lanes_for(
    library: Library, groups: Callable[[], Groups], function: Function, single: Function
) -> LaneUse | Unfit:
    """Adds the batch's kernels in lanes and returns their plan, or returns the reason why it has none."""
    definition = library.kernels.operations.get(single.kernel)
    each_bytes = plan.instance_bytes(library, function.arguments)
    try:
        plan.require_wanted(library, function.name)
        if any(argument.role in ("count", "value") for argument in single.arguments):
            raise Unfit("a count comes at run time")
        if isinstance(definition, RoutineDefinition):
            return _routine_in_lanes(groups(), definition.name, each_bytes)
        if not isinstance(definition, FormulaKernel):
            raise Unfit("it is C code")
        return plan.formula_in_lanes(
            library.kernels,
            groups().maker,
            definition.name,
            definition.summary,
            definition.formula,
            each_bytes,
        )
    except Unfit as unfit:
        return unfit


def _routine_in_lanes(groups: Groups, operation: str, each_bytes: int) -> LaneUse:
    name, buffers = groups.batch(operation), groups.lanes * each_bytes
    cost, form = groups.cost(name), groups.maker.form.description
    plan.require_stack(buffers + cost.stack_bytes - groups.cost(operation).stack_bytes)
    single = groups.cost(operation).cycles * (
        _SHARE_WITH_LANES if _has_lanes(groups.kernels, operation) else 1
    )
    lanes = plan.plan_lanes(name, groups.lanes, cost.cycles, single, buffers, form)
    groups.keep(name)
    return lanes


def _has_lanes(kernels: KernelSet, operation: str) -> bool:
    """Whether a single call puts its own products side by side in lanes."""
    reached = (kernels.operations[name] for name in kernels.with_callees([operation]))
    return any(isinstance(found, RoutineDefinition) and found.packed for found in reached)
