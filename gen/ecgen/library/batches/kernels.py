"""Makes kernels that run a formula on another set of inputs, an *instance*, in each lane, and estimates their time."""

import copy
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ecgen.compile.definitions import LaneCode, LaneKernel
from ecgen.field.plan import FieldType
from ecgen.formula.choices import Choices
from ecgen.formula.dag import Dag
from ecgen.formula.expand import expand
from ecgen.formula.graph import Formula
from ecgen.formula.merge import merge_linear_steps
from ecgen.lanes.instances.code import LaneForm, make_code
from ecgen.lanes.instances.ports import LanePort
from ecgen.lanes.limbs import Unfit
from ecgen.library.core.api import c_names
from ecgen.library.core.kernels import KernelSet
from ecgen.limb.core.ir import Parameter
from ecgen.statements.lanes import RestingInstances
from ecgen.targets.core.vectors import InstanceUnit, VectorTarget, scalar_product_cycles

_MOST_DIGIT_PRODUCTS = 12_000  # in one kernel, which keeps its code to about 400 KB
# A kernel with no more products of digits than this would mostly wait for its own results. So it takes two groups of
# instances, whose work can overlap.
_SHORT_PRODUCT = 36
_CALL_CYCLES, _SUM_CYCLES = 4, 1.5  # the modelled cost of a scalar sum: its call, and each limb
_MONTGOMERY_WEIGHT = 1.1  # the time of a scalar Montgomery product, over that of one that folds


@dataclass(frozen=True)
class Made:
    """A kernel that is not yet part of the library, with the costs that decide whether it will be."""

    kernel: LaneKernel
    cycles: float  # modelled, for one call
    stack_bytes: int  # an estimate, which allows for what scheduling adds


class InstanceMaker:
    """Makes one field's kernels. It raises `Unfit` if no path of the library can run an instance in each lane."""

    def __init__(self, kernels: KernelSet, field: FieldType, choices: Choices) -> None:
        found = [(path, path.instances) for path in kernels.vector_paths if path.instances]
        if not found:
            raise Unfit("the library has no path with wide lanes")
        self.target: VectorTarget = found[0][0]
        self.unit: InstanceUnit = found[0][1]
        self.field, self.choices, self.lanes = field, choices, self.unit.processor.shape.lanes
        self.form = LaneForm.of(field.plan, self.unit.processor.shape)

    def of(self, field: FieldType) -> "InstanceMaker":
        """The maker for F_p or for F_{p^2}. Both hold an element of F_p in lanes in the same way."""
        other = copy.copy(self)
        other.field = field
        return other

    def of_base_field(self) -> "InstanceMaker":
        return self.of(replace(self.field, name=self.field.name.removesuffix("2"), degree=1))

    def multiplies(self, formula: Formula) -> bool:
        return any(self._counts(self.graph(formula))[:2])

    def graph(self, formula: Formula) -> Dag:
        plan = self.field.plan
        dag = expand(
            formula, plan.prime, self.field.degree, self.choices.uses_karatsuba(plan.limbs), plan.non_residue
        )
        merge_linear_steps(dag)
        return dag

    def _counts(self, dag: Dag) -> tuple[int, int, int]:
        """The numbers of products, of squares and of other steps."""
        nodes = [node for node in map(dag.nodes.__getitem__, dag.live()) if node.reads]
        squares = [len(set(node.args)) == 1 for node in nodes if node.kind == "product"]
        return len(squares) - sum(squares), sum(squares), len(nodes) - len(squares)

    def scalar_cycles(self, formula: Formula) -> float:
        """The modelled time of one instance on the scalar path."""
        (products, squares, sums), limbs = self._counts(self.graph(formula)), self.field.plan.limbs
        if not products + squares:
            return _CALL_CYCLES + sums * _SUM_CYCLES * limbs
        weight = _MONTGOMERY_WEIGHT if self.field.plan.is_montgomery else 1
        return weight * scalar_product_cycles(limbs, products, squares)

    def groups_for(self, formula: Formula) -> int:
        """How many groups one call should take. A group has one instance in each lane."""
        products, squares, _ = self._counts(self.graph(formula))
        return 2 if 0 < (products + squares) * self.form.digits**2 <= _SHORT_PRODUCT else 1

    def make(
        self,
        name: str,
        summary: str,
        formula: Formula,
        ports: Sequence[LanePort],
        is_raw: bool = False,
        is_local: bool = False,
    ) -> Made:
        """The formula's inputs and outputs are the ports' elements, in order.

        `make_code` explains `is_raw`. A kernel that `is_local` is called only by routines.
        """
        dag, form = self.graph(formula), self.form
        products, squares, _ = self._counts(dag)
        if (products + squares) * form.digits**2 > _MOST_DIGIT_PRODUCTS:
            raise Unfit("its code in lanes would be too long")
        has_port_in_lanes = any(port.form == "lanes" for port in ports)
        codes = [(form, make_code(dag, ports, form, is_raw))]
        if not has_port_in_lanes and (other := form.for_one_product) != form:
            with suppress(Unfit):
                codes.append((other, make_code(dag, ports, other, is_raw)))
        form, code = min(codes, key=lambda pair: pair[1].operations)
        parameters = tuple(
            Parameter(port.name, port.words(form.plan.limbs, form.digits, self.lanes), port.role)
            for port in ports
        )
        remarks = (f"Each of {self.lanes} lanes has one instance, in {form.description}.",)
        lane_code = LaneCode(
            summary, self.unit, parameters, code.stores, remarks, is_step=True, hints=code.hints
        )
        layouts = {f"resting_{self.of_base_field().field.name}": self._resting()} if has_port_in_lanes else {}
        kernel = LaneKernel(name, self.target, lane_code, layouts, None, self.field, is_local)
        return Made(kernel, code.operations / self.unit.operations_per_cycle, 8 * self.lanes * code.most_live)

    def _resting(self) -> RestingInstances:
        """How an element lies in lanes between kernels, as the manifest tells the prover."""
        reduction = self.form.reduction()
        column, value = (
            (hex(low), hex(high)) for low, high in (reduction.resting_column, reduction.resting_value)
        )
        return RestingInstances(self.form.digits, hex(reduction.unit), column, value)

    def ports_of(self, formula: Formula, in_lanes: bool, groups: int = 1) -> list[LanePort]:
        """Describes each argument of the formula, outputs first. Elements are `in_lanes`, or else in plain arrays."""
        sides = (("output", formula.output_ports), ("input", formula.input_ports))
        names = iter(c_names([port.name for _, side in sides for port in side]))
        return [
            LanePort(
                next(names),
                "output" if role == "output" else "input",
                "flags" if port.kind == "flag" else "lanes" if in_lanes else "array",
                len(port.members) * (self.field.degree if port.kind == "element" else 1),
                groups,
            )
            for role, side in sides
            for port in side
        ]
