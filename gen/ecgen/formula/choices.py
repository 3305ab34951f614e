"""Every choice that changes the code but not its result. The defaults are deterministic."""

from dataclasses import dataclass, fields
from typing import Any, Literal, get_args, get_origin


@dataclass(frozen=True)
class Choices:
    product: Literal["auto", "comba", "mulx"] = "auto"
    schedule: Literal["auto", "as-written", "worst", "random"] = "auto"  # the last two are for experiments
    fuse: Literal["auto", "always", "never"] = "auto"
    extension_product: Literal["auto", "karatsuba", "schoolbook"] = "auto"
    reduction: str = "auto"  # the name of one that is offered for the prime
    complete_reduction: bool = False  # whether every public result is below p
    # These become the fields of `limb.ir.Style`, which explains them. auto and 0 take the measured default.
    high_words: Literal["auto", "to-low", "to-sum"] = "auto"
    row_end: Literal["auto", "adox", "adcx", "adc"] = "auto"
    shortest_adcx_row: int = 0
    shortest_paced_row: int = 0
    pipeline: Literal["auto", "none", "one-ahead"] = "auto"
    in_rdx: Literal["auto", "second", "first"] = "auto"
    factors: Literal["auto", "memory", "registers"] = "auto"
    multiples: Literal["auto", "apart", "one-row"] = "auto"
    montgomery: Literal["auto", "separate", "interleaved"] = "auto"
    stores: Literal["auto", "early", "late"] = "auto"
    order_seeds: tuple[tuple[str, int], ...] = ()  # by formula; each varies the order that `schedule` gives
    row_changes: tuple[tuple[int, str, Any], ...] = ()  # for one kernel at a time; see `limb.ir.Style`
    order: tuple[int, ...] = ()  # for one formula at a time: the order that `auto` gives, where it is valid
    window: int = 0  # the width for a variable base; 0 leaves it to the curve's plan
    comb: str = "auto"  # TEETHxTABLES

    def uses_karatsuba(self, limbs: int) -> bool:
        """Karatsuba trades a product for five additions, which pays from three limbs on."""
        return limbs >= 3 if self.extension_product == "auto" else self.extension_product == "karatsuba"

    def order_seed(self, formula: str) -> int:
        return dict(self.order_seeds).get(formula, 0)


NAMED_VALUES: dict[str, tuple[str, ...]] = {
    each.name: get_args(each.type) for each in fields(Choices) if get_origin(each.type) is Literal
}


def changed_choices(choices: Choices) -> dict[str, Any]:
    """Those that are not at their default."""
    return {
        each.name: value for each in fields(choices) if (value := getattr(choices, each.name)) != each.default
    }
