"""Carries the limbs of one element that is spread over all lanes, as `ShortArithmetic.times_table` describes."""

from collections import defaultdict
from collections.abc import Sequence

from ecgen.lanes import ir
from ecgen.lanes.ir import Code, Vector
from ecgen.lanes.limbs import Limb, Range, Unfit, multiple, require, unsigned
from ecgen.lanes.short.carries import MOST_ROUNDS
from ecgen.lanes.short.form import ShortForm


def across(form: ShortForm, values: Sequence[int], vector: int, fill: int = 0) -> list[int]:
    """Given a value for each limb, those for the lanes of one vector of a table's row."""
    return [*values[vector :: form.table_stride], *[fill] * form.shape.lanes][: form.shape.lanes]


def carry_across(
    form: ShortForm, vectors: Sequence[Vector], highs: Sequence[int]
) -> tuple[list[Vector], list[int]]:
    """Takes and returns the vectors, and the most that each limb can be. Lanes beyond the last limb hold anything."""
    radix, stride, limits, lanes = form.radix, len(vectors), form.limits, form.shape.lanes
    vectors, highs = list(vectors), list(highs)
    for step in range((MOST_ROUNDS + 1) * stride + lanes):
        require(Range(0, max(highs)), unsigned(64))
        if all(high <= limit for high, limit in zip(highs, limits, strict=True)):
            return vectors, highs
        v = step % stride
        widths = across(form, radix.widths, v, radix.width)
        carry = ir.apply(Code.RIGHT_EACH, vectors[v], ir.constant(*widths))
        vectors[v] = ir.apply(Code.AND, vectors[v], ir.constant(*((1 << width) - 1 for width in widths)))
        sizes = {k: highs[k] >> radix.widths[k] for k in range(v, radix.count, stride)}
        for k in sizes:
            highs[k] = (1 << radix.widths[k]) - 1
        # For each target vector and factor, the lane from which each lane gets its carry. The top limb's carry may
        # reach a middle limb that gets another one too, so the key's last part keeps those apart.
        moves: dict[tuple[int, int, int], dict[int, int]] = defaultdict(dict)
        for k, size in sizes.items():
            for target, factor in radix.onto(k).items():
                highs[target] += size * factor
                moves[target % stride, factor, target if 0 < target <= k else 0][target // stride] = (
                    k // stride
                )
        for (target, factor, _), sources in moves.items():
            moved = ir.permute(carry, [sources.get(lane, lane) for lane in range(lanes)])
            if any(lane not in sources and lane * stride + target < radix.count for lane in range(lanes)):
                moved = ir.apply(Code.AND, moved, ir.constant(*(-(lane in sources) for lane in range(lanes))))
            size = max(sizes[lane * stride + v] for lane in sources.values())
            vectors[target] = ir.apply(
                Code.ADD, vectors[target], multiple(Limb(moved, Range(0, size)), factor).vector
            )
    raise Unfit("the carries do not die down")
