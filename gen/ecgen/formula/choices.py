"""Every choice that changes the code but not its result. The defaults are deterministic."""

from dataclasses import dataclass, fields, replace
from typing import Any, Literal, get_args, get_origin

OPEN = ("auto", 0)  # the values that leave a setting to the target, the object that describes a processor


@dataclass(frozen=True)
class Choices:
    schedule: Literal["auto", "as-written", "worst", "random"] = "auto"  # the last two are for experiments
    fuse: Literal["auto", "always", "never"] = "auto"  # inline field operations, or call shared ones
    extension_product: Literal["auto", "karatsuba", "schoolbook"] = "auto"
    reduction: str = "auto"  # the name of one that is offered for the prime
    complete_reduction: bool = False  # whether every public result is below p
    order_seeds: tuple[tuple[str, int], ...] = ()  # by formula; each varies the order that `schedule` gives
    order: tuple[int, ...] = ()  # a measured order of one formula's operations; `auto` takes it if valid
    window: int = 0  # digit bits in multiplying any point; 0 leaves it to curve/plans.py
    comb: str = "auto"  # TEETHxTABLES, the size of the generator's tables; see curve/plans.py
    # The targets' own settings, such as how a product is laid out, by name. Each target heeds those that it lists.
    styles: tuple[tuple[str, str | int], ...] = ()
    # Exceptions to `styles` in one kernel: a row (one word times a number), a setting, and its value in that row.
    row_changes: tuple[tuple[int, str, str | int], ...] = ()

    def changed(self, **values: Any) -> "Choices":
        """A copy with these values. A name that is no member here is a target's setting, and goes into `styles`."""
        own = {name: values.pop(name) for name in _FIELDS if name in values}
        styles = dict(own.pop("styles", self.styles)) | values
        return replace(
            self,
            **own,
            styles=tuple(sorted((name, value) for name, value in styles.items() if value not in OPEN)),
        )

    def value(self, name: str, default: str | int = "auto") -> Any:
        return getattr(self, name) if name in _FIELDS else dict(self.styles).get(name, default)

    def uses_karatsuba(self, limbs: int) -> bool:
        """Karatsuba trades a product for five additions, which pays from three limbs on."""
        return limbs >= 3 if self.extension_product == "auto" else self.extension_product == "karatsuba"

    def order_seed(self, formula: str) -> int:
        return dict(self.order_seeds).get(formula, 0)


_FIELDS = {field.name: field.default for field in fields(Choices)}
NAMED_VALUES: dict[str, tuple[str, ...]] = {
    field.name: get_args(field.type) for field in fields(Choices) if get_origin(field.type) is Literal
}


def changed_choices(choices: Choices) -> dict[str, Any]:
    """The choices that are not at their default, as `Choices.changed` takes them."""
    own = {name: getattr(choices, name) for name in _FIELDS if name != "styles"}
    return dict(choices.styles) | {name: value for name, value in own.items() if value != _FIELDS[name]}
