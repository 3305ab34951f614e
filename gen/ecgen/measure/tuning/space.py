"""The choices that tuning tries."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from ecgen.compile.fields import offers
from ecgen.curve.plans import WINDOW_WIDTHS, CombSize
from ecgen.formula.choices import Choices
from ecgen.library.request import Request
from ecgen.measure import machine
from ecgen.measure.lone_kernels import styles_of

Change = tuple[str, Any]  # a field of `Choices`, and its new value

_DEAREST_REDUCTION = 2  # times the cheapest one's estimated cost
_ON_EVERY_PATH: dict[str, Sequence[Any]] = {
    "fuse": ["auto", "always", "never"],
    "schedule": ["auto", "as-written"],
    "extension_product": ["auto", "karatsuba", "schoolbook"],
}


def reseeded(choices: Choices, formula: str, seed: int) -> Choices:
    return replace(choices, order_seeds=tuple(sorted((dict(choices.order_seeds) | {formula: seed}).items())))


def kernel_changes(request: Request, choices: Choices, fixed: Collection[str]) -> list[Change]:
    """Every change of one choice that is not `fixed`."""
    cheapest, *others = offers(request.plan.prime, request.options.limbs, layout=request.plan.layout)
    reductions = [
        offer.plan.reduction for offer in others if offer.cost <= _DEAREST_REDUCTION * cheapest.cost
    ]
    target = machine.scalar_target(request.options.paths)
    values = styles_of(target) | _ON_EVERY_PATH | {"reduction": ["auto", *reductions]}
    if "product" in target.settings:
        values["product"] = ["auto", "comba"]
    return [
        (name, value)
        for name, options in values.items()
        for value in options
        if name not in fixed and value != choices.value(name)
    ]


def table_changes(request: Request, fixed: Collection[str]) -> list[list[Change]]:
    """The table sizes to try. Each list is for one library, as the window and the comb serve different functions.

    No comb takes more than twice the memory of the present one.
    """
    design = request.design
    windows: list[Change] = []
    combs: list[Change] = []
    if design and design.window and "window" not in fixed:
        width = design.window.width
        windows = [("window", other) for other in (width + 1, width - 1) if other in WINDOW_WIDTHS]
    if design and design.comb and "comb" not in fixed:
        teeth, tables = design.comb.teeth, design.comb.tables
        sizes = (f"{teeth}x{2 * tables}", f"{teeth + 1}x{tables}", f"{teeth - 1}x{4 * tables}")
        combs = [("comb", size) for size in sizes if CombSize.read(size)]
    return [windows[i : i + 1] + combs[i : i + 1] for i in range(max(len(windows), len(combs)))]
