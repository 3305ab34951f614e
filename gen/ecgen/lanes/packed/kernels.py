"""Makes the kernels of a loop that plan.py has planned. arithmetic.py defines slot, record, step and resting."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ecgen.lanes import ir
from ecgen.lanes.ir import Code, Vector
from ecgen.lanes.numbers import Hint
from ecgen.lanes.packed.arithmetic import PackedForm, Resting
from ecgen.lanes.packed.balancing import Balancer
from ecgen.lanes.packed.loop import Record
from ecgen.lanes.packed.plan import LoopPlan
from ecgen.lanes.scan import table_scan

_MOST_WIDENINGS = 3  # of the state's ranges between steps; after these, a step first carries its result


@dataclass(frozen=True)
class PackedCode:
    stores: Sequence[Vector]
    hints: Sequence[Hint]
    passes: Sequence[Sequence[str]]  # for each product of vectors, the name of what each slot computes
    operations: Counter[Code]
    longest_chain: int  # in cycles; 0 where no latencies are given


class LoopKernels:
    """With `latencies`, sums are regrouped so that few operations wait. That needs registers to spare."""

    def __init__(self, plan: LoopPlan, form: PackedForm, latencies: Mapping[Code, int]) -> None:
        self.plan, self.form, self.latencies = plan, form, latencies
        self.resting: dict[Record, Resting] = dict.fromkeys(plan.slots, form.first_resting)
        self.codes: dict[str, PackedCode] = {}
        self._widenings = 0

    def make(self, names: Iterable[str], counts: Mapping[str, float]) -> None:
        """Adds these steps to `codes`. `counts` has those that run often.

        Whenever one widens the ranges of the state, all are made again.
        """
        steps = self.plan.steps
        pending = sorted(set(names) - self.codes.keys(), key=lambda name: (name not in counts, name))
        while pending:
            step = steps[name := pending.pop(0)]
            products, placement = self.plan.placed(name, counts.get(name))
            arithmetic, may_widen = (
                self.form.arithmetic(products.flags.bit),
                self._widenings < _MOST_WIDENINGS,
            )
            reached = self.plan.lower(
                step, products, placement, self.form, arithmetic, self.resting, may_widen
            )
            if isinstance(step.result, Record) and reached != self.resting[step.result.original]:
                self.resting[step.result.original] = reached
                self._widenings += 1
                pending, self.codes = [name, *self.codes, *pending], {}
                continue
            passes = [
                [products.names.get(x.leader, "a term") if x else "idle" for x in seats]
                for seats, _ in placement
            ]
            self.codes[name] = self._finished(arithmetic.stores, arithmetic.hints, passes, arithmetic.lags)

    def scan(self, record: Record, entries: int, stride: int) -> PackedCode:
        """`stride` is an entry's size in words."""
        words = self.plan.vectors(record, self.form) * self.form.shape.lanes
        return self._finished(table_scan(self.form.shape, entries, words, stride), (), (), {})

    def _finished(
        self,
        stores: Sequence[Vector],
        hints: Sequence[Hint],
        passes: Sequence[Sequence[str]],
        lags: Mapping[Vector, int],
    ) -> PackedCode:
        chain = 0
        if self.latencies:
            carry = self.latencies[Code.RIGHT] + self.latencies[Code.ADD]
            balancer = Balancer(self.latencies, {vector: carry * lag for vector, lag in lags.items()})
            stores, hints = balancer.run(stores, hints)
            chain = max(0, max(balancer.ready.values()) - carry * max(lags.values(), default=0))
        operations = Counter[Code](x.code for x in ir.ordered(stores) if x.args and x.code is not Code.STORE)
        return PackedCode(stores, hints, passes, operations, chain)
