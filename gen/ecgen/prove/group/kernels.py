"""The small kernels of a curve's routines. Each is proved against a `Specification`. Its callers rely on the
`CallContract` that follows from that. scalars.py explains a scalar's *parts*, and digits.py their digits."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from ecgen.prove.core.algebra import Algebra, grouped
from ecgen.prove.core.kernel import KernelProof
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import Json
from ecgen.prove.core.memory import SpecifiedArgument
from ecgen.prove.core.residues import Residue, Residues
from ecgen.prove.core.specification import Specification
from ecgen.prove.core.words import WORD, combine
from ecgen.prove.group.bits import BitString, padded
from ecgen.prove.group.contracts import below_order, clamped
from ecgen.prove.group.curve import Group
from ecgen.prove.group.digits import check_digits, digit_bytes
from ecgen.prove.group.forms import AFFINE, CACHED, CACHED_AFFINE, PointForm
from ecgen.prove.group.interpreter import CallContract
from ecgen.prove.group.kinds import Flag, IntegerKind, Multiplier, word_string
from ecgen.prove.group.multiples import Recoding, SecretScalar
from ecgen.prove.group.plan import DigitPlan
from ecgen.prove.group.points import PointFacts
from ecgen.prove.group.scalars import BabaiRounding, check_odd_part, check_range_test, check_split
from ecgen.prove.group.steps import negation_contract


class CurveKernel(NamedTuple):
    specification: Specification
    contract: CallContract


def entry_forms(group: Group) -> dict[int, PointForm]:
    """The forms of a table's entries, by their number of elements."""
    return {form.length: form for form in ((CACHED, CACHED_AFFINE) if group.is_edwards else (AFFINE,))}


def curve_kernels(group: Group, stated: Json) -> Iterator[tuple[str, CurveKernel]]:
    """`stated` is the manifest's curve."""
    for length, form in entry_forms(group).items():
        yield (
            f"fe_shared_negate_{length}",
            CurveKernel(_negation(group, form), negation_contract(group, form)),
        )
    yield "fe_shared_range_test", _range_test(group)
    yield "fe_shared_top_bit", _top_bit()
    comb = DigitPlan.of_comb(stated["comb"])
    clamp = (stated["dh"]["clamp_low_bits"], stated["dh"]["clamp_top_bit"]) if stated.get("dh") else None
    yield "fe_shared_comb_parts", _odd_part(group, comb.length, clamp)
    yield "fe_shared_comb_digits", _digits(comb)
    if stated.get("window"):
        window = DigitPlan.of_window(stated["window"])
        yield "fe_shared_window_parts", (_split if group.basis else _odd_part)(group, window.length)
        yield "fe_shared_window_digits", _digits(window)


def _checked(contract: CallContract, check: Callable[[KernelProof], None], modulus: int = 3) -> CurveKernel:
    """A kernel on exact integers, which `check` proves. In the hints in its assembly, p stands for `modulus`."""
    return CurveKernel(Specification(contract.arguments, modulus, check=check, label="integer"), contract)


def _negation(group: Group, form: PointForm) -> Specification:
    """-(x, y) is (x, -y), or on an Edwards curve (-x, y). There y - x and y + x change places."""
    field = group.field

    def values(residues: Residues, stored: list[Residue]) -> list[Residue]:
        f = Algebra(residues, field)
        entry = grouped(stored[:-1], field.degree)
        negated = [*entry[:-1], f.sum((Fraction(-1), entry[-1]))]
        if group.is_edwards:
            negated[:2] = entry[1], entry[0]
        return [part for a, b in zip(entry, negated, strict=True) for part in f.select(stored[-1:], a, b)]

    *entries, flag = negation_contract(group, form).arguments
    return Specification([*entries, replace(flag, bound=1)], field.prime, values)


def _range_test(group: Group) -> CurveKernel:
    given = word_string(-(-group.order.bit_length() // 64) * 64)
    contract = CallContract(
        {"r": Multiplier(group.order), "is_below": Flag(is_in_memory=True)}, {"k": given}, below_order
    )
    return _checked(contract, partial(check_range_test, order=group.order), group.order)


def _top_bit() -> CurveKernel:
    """Makes a byte of seven bits and a flag."""

    def check(proof: KernelProof) -> None:
        ((low,), (flag,)), ((byte,),) = proof.given, proof.stored()
        if not proof.words.vanishes(combine([(1, low), (128, flag), (-1, byte)]), WORD):
            raise NotProved("its result is not shown to be low + 128 flag")

    inputs = {
        name: IntegerKind(SpecifiedArgument(name, "input", 0, bound))
        for name, bound in (("low", 127), ("flag", 1))
    }
    return _checked(
        CallContract({"r": word_string(8)}, inputs, lambda _, low, flag: [(*low[:7], flag[0])]), check
    )


def _recoded(scalar: int | SecretScalar, length: int, bounds: tuple[int, ...]) -> list[BitString]:
    if isinstance(scalar, int):
        raise NotProved("it recodes a constant")
    recoding, width = Recoding(scalar, length, bounds), -(-length // 64) * 64
    parts = (tuple(recoding.bit(part, position) for position in range(length)) for part in range(len(bounds)))
    return [tuple(bit for part in parts for bit in padded(part, width))]


def _odd_part(group: Group, length: int, clamp: tuple[int, int] | None = None) -> CurveKernel:
    bound = (1 << length) - 1 if clamp else group.order

    def function(_: PointFacts, k: SecretScalar | BitString) -> list[BitString]:
        return _recoded(clamped(k) if isinstance(k, tuple) else k, length, (bound,))

    given = word_string(clamp[1]) if clamp else Multiplier(group.order)
    check = partial(check_odd_part, order=group.order, length=length, bound=bound, clamp=clamp)
    return _checked(CallContract({"parts": word_string(length)}, {"k": given}, function), check, group.order)


def _split(group: Group, length: int) -> CurveKernel:
    splitting = BabaiRounding(group)
    contract = CallContract(
        {"parts": word_string(length, group.dimension)},
        {"k": Multiplier(group.order)},
        lambda _, k: _recoded(k, length, splitting.bounds),
    )
    return _checked(contract, partial(check_split, splitting=splitting, length=length), group.order)


def _digits(digits: DigitPlan) -> CurveKernel:
    contract = CallContract(
        {"digits": word_string(8 * digits.count)},
        {"part": word_string(digits.length)},
        lambda _, part: [digit_bytes(digits, part)],
    )
    return _checked(contract, partial(check_digits, digits=digits))
