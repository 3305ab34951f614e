"""The section of a field's functions on arrays: element-wise arithmetic, the inner product, and many inverses."""

from collections.abc import Callable
from functools import partial

from ecgen.field.plan import FieldType
from ecgen.lanes.instances.ports import LanePort
from ecgen.lanes.limbs import Unfit
from ecgen.library.batches import plan
from ecgen.library.batches.inverses import add_inverses_in_lanes
from ecgen.library.batches.kernels import InstanceMaker
from ecgen.library.batches.plan import COUNT, BatchSection
from ecgen.library.core.api import Argument, Function, LaneUse
from ecgen.library.core.cases import PERIOD, Case
from ecgen.library.core.model import Library
from ecgen.library.fields.answers import FieldAnswers
from ecgen.library.fields.functions import formula_function, formula_of
from ecgen.routine.programs.arrays import piece_length
from ecgen.routine.programs.elements import Elements
from ecgen.script.load import load_text

_ELEMENTWISE = {"add": "r = a + b", "sub": "r = a - b", "mul": "r = a*b", "sqr": "r = a^2"}
_DOT_DIGIT_PRODUCTS = 512  # the inner product reduces once after about this many products of digits


def array_section(library: Library, field: FieldType) -> BatchSection:
    kind, arrays = field.name, _Arrays(library, field)
    functions = [*(arrays.elementwise(*item) for item in _ELEMENTWISE.items()), arrays.scale(), arrays.dot()]
    functions.append(arrays.batch_inv())
    return BatchSection(f"Arrays of {kind}", kind, tuple(functions), "array_batches")


class _Arrays:
    """Describes the functions one by one, and adds their kernels in lanes."""

    def __init__(self, library: Library, field: FieldType) -> None:
        self.library, self.kernels, self.field, self.kind = library, library.kernels, field, field.name
        self.size = 8 * field.plan.limbs * field.degree
        self.r, self.a, self.b = (
            Argument(name, field.name, "output" if name == "r" else "input", COUNT.name) for name in "rab"
        )
        self.answers = FieldAnswers(field)

    def _planned(self, name: str, make: Callable[[InstanceMaker], LaneUse]) -> LaneUse | Unfit:
        """Adds the function's kernels by calling `make`, and returns its plan, or the reason why it takes no lanes."""
        try:
            plan.require_wanted(self.library, name)
            return make(InstanceMaker(self.kernels, self.field, self.library.options.choices))
        except Unfit as unfit:
            return unfit

    def _formula(
        self, operation: str, text: str, arrays: int, shared: str = ""
    ) -> Callable[[InstanceMaker], LaneUse]:
        """Plans the kernel of a function on this many arrays. The input `shared` is one element for all instances."""
        operation, formula = f"{self.kind}_{operation}", formula_of(text)
        return lambda maker: plan.formula_in_lanes(
            self.kernels, maker, operation, text, formula, arrays * self.size, [shared]
        )

    def elementwise(self, operation: str, text: str) -> Function:
        name = f"{self.kind}_batch_{operation}"
        single = formula_function("", formula_of(text), self.field, text)
        lanes = self._planned(name, self._formula(operation, text, len(single.arguments)))
        contract = text.replace("r", "r[i]").replace("a", "a[i]").replace("b", "b[i]") + " for i < n"
        arguments = (*map(plan.on_arrays, single.arguments), COUNT)
        cases = partial(plan.repeated_cases, single, lanes)
        return plan.with_lanes(
            Function(name, arguments, contract, single=f"{self.kind}_{operation}"), lanes, cases
        )

    def scale(self) -> Function:
        name, factor = f"{self.kind}_batch_scale", self.answers.samples[-1]
        lanes = self._planned(name, self._formula("scale", "r = a*c", 2, shared="c"))

        def cases() -> list[Case]:
            arrays = (
                self.answers.samples[:PERIOD] * count for count in (0, 1, *plan.counts_to_try(lanes)[-2:])
            )
            cut = (array[: len(array) // PERIOD] for array in arrays)
            return [Case([[*array], factor, len(array)], [[a * factor for a in array]]) for array in cut]

        arguments = (self.r, self.a, Argument("c", self.kind), COUNT)
        function = Function(name, arguments, "r[i] = a[i]*c for i < n", c_locals=self.size)
        return plan.with_lanes(function, lanes, cases)

    def dot(self) -> Function:
        name, samples = f"{self.kind}_dot", self.answers.samples
        lanes = self._planned(name, self._dot_in_lanes)

        def cases() -> list[Case]:
            made = []
            for count in (0, 1, *plan.counts_to_try(lanes)[-2:]):
                a, b = ([values[i % PERIOD] for i in range(count)] for values in (samples, samples[::-1]))
                total = sum((x * y for x, y in zip(a, b, strict=True)), self.answers.field(0))
                made.append(Case([[*a], [*b], count], [total]))
            return made

        arguments = (Argument("r", self.kind, "output"), self.a, self.b, COUNT)
        function = Function(name, arguments, "r = the sum of a[i]*b[i] for i < n", c_locals=2 * self.size)
        return plan.with_lanes(function, lanes, cases)

    def _dot_in_lanes(self, maker: InstanceMaker) -> LaneUse:
        """Each lane has a sum of its own, and adds several products to it with one reduction."""
        parts = self.field.degree
        terms = max(2, min(8, 1 << (_DOT_DIGIT_PRODUCTS // (parts * maker.form.digits**2)).bit_length() >> 1))
        terms = max(terms, 4 // parts)
        products = " + ".join(f"a{k}*b{k}" for k in range(terms))
        factors = " ".join(f"{name}{k}" for name in "ab" for k in range(terms))
        formula = load_text(f"# inputs: sums {factors}\n# outputs: r\nr := ({products}) + sums;").formula()
        ports = [
            LanePort("sums", "both", "array", parts),
            *(LanePort(name, "input", "array", parts, terms) for name in "ab"),
        ]
        size = terms * maker.lanes
        summary = f"sums[j] += the sum of a[i]*b[i] for the i < {size} that are j mod {maker.lanes}"
        made = maker.make(f"batch{size}_{self.kind}_dot", summary, formula, ports)
        per_term = maker.scalar_cycles(formula_of("r = a*b")) + maker.scalar_cycles(formula_of("r = a + b"))
        buffers = (2 * size + maker.lanes) * self.size
        lanes = plan.plan_lanes(
            made.kernel.name, size, made.cycles, per_term, buffers, maker.form.description
        )
        self.kernels.add(made.kernel)
        return lanes

    def batch_inv(self) -> Function:
        name, few = f"{self.kind}_batch_inv", self.answers.few
        lanes = self._planned(name, partial(add_inverses_in_lanes, self.kernels))

        def cases() -> list[Case]:
            values = [*few[1:], *few[:2], few[-1]]
            counts = (0, 1, piece_length(Elements(self.field)) + 2, *plan.counts_to_try(lanes)[-2:])
            arrays = ([values[i % PERIOD] for i in range(count)] for count in counts)
            return [Case([[*array], len(array)], [[1 / a if a else a for a in array]]) for array in arrays]

        contract = "r[i] = 1/a[i] for i < n, and 0 for 0"
        function = Function(
            name, (self.r, self.a, COUNT), contract, in_place_callee=f"{self.kind}_shared_inv_pieces"
        )
        return plan.with_lanes(function, lanes, cases)
