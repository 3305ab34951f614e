"""The section of multi-scalar multiplication: the sum of [k[i]]p[i], in variable time."""

from collections.abc import Sequence
from functools import partial

from ecgen.curve.buckets import least_terms_in_lanes, plan_buckets
from ecgen.lanes.limbs import Unfit
from ecgen.library.batches.buckets import pair_kernels
from ecgen.library.batches.plan import require_wanted
from ecgen.library.core.api import Argument, Function
from ecgen.library.core.cases import PERIOD, Case, arbitrary
from ecgen.library.core.model import Library, Section
from ecgen.library.curves.answers import PointAnswers
from ecgen.library.curves.design import CurveDesign

_SCRATCH = "point_mul_many_scratch"
_FEW = 16  # a small number of terms, with which the function is timed and audited


def many_terms_section(library: Library, design: CurveDesign, points: Section) -> Section:
    assert design.naf
    terms = design.curve.model, design.naf_bits, design.parts, design.naf
    n, ranges = Argument("n", "size_t", "count"), plan_buckets(*terms)
    counts, in_lanes = [ranges[0].least_terms], None
    try:
        require_wanted(library, "point_mul_many_vartime")
        pairs = pair_kernels(library, library.fields[points.type], design.curve.equation)
        if (least := least_terms_in_lanes(*terms, pairs.products)) is None:
            raise Unfit("they are modelled as no faster")
    except Unfit as unfit:
        verdict = f"not in lanes: {unfit}"
    else:
        for made in pairs.made:
            library.kernels.add(made.kernel)
        counts, names = sorted({*counts, least}), [made.kernel.name for made in pairs.made]
        in_lanes = {"kernels": names, "size": pairs.size, "words": pairs.words, "least_terms": least}
        verdict = f"in lanes from n = {least}: {pairs.form}; an addition is modelled at {pairs.products:.1f} products"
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
        cases=partial(_cases, PointAnswers(design.curve), counts),
    )
    variables = {"points": points.variables, "ranges": ranges, "in_lanes": in_lanes}
    return Section("Sums of many products", points.type, (size, product), "many", variables)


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
