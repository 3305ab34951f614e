"""The section of sums of many products."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ecgen.curve.buckets import BucketRange, least_terms_in_lanes, plan_buckets
from ecgen.lanes.limbs import Unfit
from ecgen.library.batches.buckets import pair_kernels
from ecgen.library.batches.plan import require_wanted
from ecgen.library.core.api import Argument, Function
from ecgen.library.core.cases import PERIOD, Case, arbitrary
from ecgen.library.core.model import Library, Section
from ecgen.library.curves.answers import PointAnswers
from ecgen.library.curves.points import PointSection

_SCRATCH = "point_mul_many_scratch"
_FEW = 16


@dataclass(frozen=True)
class SumsInLanes:
    kernels: Sequence[str]
    size: int  # how many pairs of points one call adds
    words: int  # that one coordinate in each lane takes
    least_terms: int


@dataclass(frozen=True, kw_only=True)
class ManyTermsSection(Section):
    folder = "many"

    points: PointSection
    ranges: list[BucketRange]
    in_lanes: SumsInLanes | None


def many_terms_section(library: Library, points: PointSection) -> ManyTermsSection:
    ranges = plan_buckets(points.curve.model, points.naf_bits, points.parts, points.naf)
    n, least = Argument("n", "size_t", "count"), ranges[0].least_terms
    in_lanes, verdict = _plan_lanes(library, points)
    counts = sorted({least, in_lanes.least_terms} if in_lanes else {least})
    size = Function(
        _SCRATCH,
        (n,),
        "the bytes of scratch that point_mul_many_vartime needs for n terms; they serve for fewer too",
        "size_t",
        is_brief=True,
        cases=lambda: [Case([0], (), 0)],
    )
    product = Function(
        "point_mul_many_vartime",
        (
            Argument("r", "point", "output"),
            Argument("k", "scalar", length="n"),
            Argument("p", "point", length="n"),
            n,
            Argument("scratch", "void", "scratch", _SCRATCH),
        ),
        "r = the sum of [k[i]]p[i] for i < n, all public; the identity for n = 0. scratch has "
        "point_mul_many_scratch(n) bytes of any contents, is aligned as uint64_t, and overlaps no other argument",
        counts=(_FEW, counts[0] - 1, *counts),
        lanes_verdict=verdict,
        cases=partial(_cases, PointAnswers(points.curve), counts),
    )
    return ManyTermsSection(
        title="Sums of many products",
        type=points.type,
        functions=(size, product),
        points=points,
        ranges=ranges,
        in_lanes=in_lanes,
    )


def _plan_lanes(library: Library, points: PointSection) -> tuple[SumsInLanes | None, str]:
    """Adds the kernels in lanes if they gain. Returns their plan, and what `ecgen explain` says of it."""
    try:
        require_wanted(library, "point_mul_many_vartime")
        pairs = pair_kernels(library, library.fields[points.type], points.curve.equation)
        least = least_terms_in_lanes(
            points.curve.model, points.naf_bits, points.parts, points.naf, pairs.products
        )
        if least is None:
            raise Unfit("they are modelled as no faster")
    except Unfit as unfit:
        return None, f"not in lanes: {unfit}"
    for made in pairs.made:
        library.kernels.add(made.kernel)
    verdict = (
        f"in lanes from n = {least}: {pairs.form}; an addition is modelled at {pairs.products:.1f} products"
    )
    return SumsInLanes([made.kernel.name for made in pairs.made], pairs.size, pairs.words, least), verdict


def _cases(answers: PointAnswers, counts: Sequence[int]) -> list[Case]:
    """Among the terms are equal, opposite and neutral ones."""
    order, x = answers.curve.order, answers.logarithm
    j, k = (arbitrary(label, order) for label in ("j", "k"))
    period = [(k, x), (k, x), (j, 1), (k, -x), (j, 0), (order - 1, x), (0, 1)]
    assert len(period) == PERIOD
    cases = []
    for n in (0, 1, min(PERIOD, counts[0] - 1), *counts):
        terms = [period[i % PERIOD] for i in range(n)]
        total = answers.multiple(sum(scalar * logarithm for scalar, logarithm in terms))
        cases.append(
            Case([[scalar for scalar, _ in terms], [answers.multiple(x) for _, x in terms], n], [total])
        )
    return cases
