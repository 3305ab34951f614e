"""Lowers one step (formula/steps.py) to word operations. A `Claim` tells the prover what its result is modulo p."""

from collections.abc import Sequence

from ecgen.formula.steps import Step
from ecgen.limb.core import opcodes
from ecgen.limb.core.builder import Builder
from ecgen.limb.core.chains import at
from ecgen.limb.core.ir import Claim, Value, Word
from ecgen.limb.core.products import product
from ecgen.limb.core.wide import Term, Wide, spell, term
from ecgen.limb.linear import halve, lazy_sum, reduced_sum
from ecgen.limb.reductions.base import Reduction


def lower_step(build: Builder, reduction: Reduction, step: Step, reads: Sequence[Wide], name: str) -> Wide:
    if step.kind == "select":
        return _select(build, reads[:-2], reads[-2], reads[-1], name, reduction, step)
    montgomery_r = reduction.plan.montgomery_r
    if step.kind == "wide_sum":
        summed = list(zip(step.coefficients, reads, strict=True))
        result = lazy_sum(build, reduction.plan, summed, 0)
        scale, terms = 1, [term(c, x) for c, x in summed]
    elif step.kind == "linear":
        result = _linear(build, reduction, step, reads)
        unit = montgomery_r if step.wide_terms else 1
        scale = unit << step.halvings
        pairs = enumerate(zip(step.coefficients, reads, strict=True))
        terms = [Term(c * (1 if i < step.wide_terms else unit), (x,)) for i, (c, x) in pairs]
        terms.append(term(step.constant * unit))
    else:
        divides = step.kind in ("product", "partial")
        if divides:
            result = reduction.multiply(
                build, reads[0], reads[1], step.bound if step.kind == "product" else 0
            )
        else:
            result = product(build, reads[0], reads[1])
        if step.kind in ("product", "scale"):
            result = reduction.shrink(build, result, step.bound)
        scale, terms = montgomery_r if divides else 1, [term(1, *reads)]
    assert step.kind == "partial" or result.high <= step.bound
    return _conclude(build, result, name, scale, terms)


def _conclude(build: Builder, x: Wide, name: str, scale: int, terms: list[Term]) -> Wide:
    """Gives the result the step's name. Later steps know only its upper bound."""
    result = Wide(x.words, 0, x.high, name)
    last = build.ops[-1].claim if build.ops else None
    if last and x.name and last.name == x.name and not last.implicit:  # x was defined just now, so rename it
        build.ops.pop()
        build.claim(Claim(last.text.replace(f"{x.name} = ", f"{name} = ", 1), name, x.words))
    else:
        build.claim(Claim(f"{name} = {spell([term(1, x)], build.prime)}", name, x.words))
    build.claim(Claim(f"{spell([term(scale, result)], build.prime)} == {spell(terms, build.prime)} (mod p)"))
    return result


def _linear(build: Builder, reduction: Reduction, step: Step, reads: Sequence[Wide]) -> Wide:
    plan = reduction.plan
    terms = list(zip(step.coefficients, reads, strict=True))
    if step.wide_terms:
        total = lazy_sum(build, plan, terms[: step.wide_terms], 0)
        reduction.narrate(build)
        narrowed = reduction.narrow(build, total)
        if not step.reduces:
            narrowed = reduction.shrink(build, narrowed, plan.product_bound(total.high))
        terms = [(1, narrowed), *terms[step.wide_terms :]]
    if step.reduces and not step.halvings:
        return reduced_sum(build, reduction, terms, step.constant, step.bound)
    total = lazy_sum(build, plan, terms, step.constant)
    for _ in range(step.halvings):
        total = halve(build, plan.prime, total)
    return reduction.shrink(build, total, step.bound)


def _select(
    build: Builder, condition: Sequence[Wide], a: Wide, b: Wide, name: str, reduction: Reduction, step: Step
) -> Wide:
    flag, chosen = select_words(build, [word for part in condition for word in part.words], a.words, b.words)
    test = Wide((Value(flag=flag),), 0, 1, build.fresh_name(build.stem))
    build.claim(
        Claim(f"{test.name} = nonzero({' '.join(part.name for part in condition)})", test.name, test.words)
    )
    terms = [term(1, a), term(1, test, b), term(-1, test, a)]
    selected = Wide(tuple(chosen), 0, max(a.high, b.high), build.fresh_name(build.stem))
    build.claim(Claim(f"{selected.name} = {spell(terms, build.prime)}", selected.name, selected.words))
    return _conclude(build, reduction.shrink(build, selected, step.bound), name, 1, terms)


def any_bit_set(build: Builder, words: Sequence[Word]) -> Value:
    """A flag that is set unless all the words are 0. The next arithmetic operation destroys it."""
    merged = at(words, 0)
    for word in words[1:]:
        merged = build.word(opcodes.OR, merged, word)
    return build.with_carry(opcodes.NEGATE, merged)[1]


def select_words(
    build: Builder, condition: Sequence[Word], a: Sequence[Word], b: Sequence[Word]
) -> tuple[Value, list[Word]]:
    flag = any_bit_set(build, condition)
    return flag, [build.word(opcodes.SELECT, flag, at(a, i), at(b, i)) for i in range(max(len(a), len(b)))]
