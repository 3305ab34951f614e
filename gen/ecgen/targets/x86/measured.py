"""A kernel's default layout and order: rules for every field, overridden by what was measured for the field's shape.

A *shape* is what `shape_key` spells. An entry of measured.json holds only the choices that differ from those it would
inherit, with the share of time that they saved and the CPU on which they did. `make defaults` writes the entries.
"""

import functools
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ecgen.field.plan import FieldPlan, FieldType
from ecgen.formula.choices import Choices, changed_choices
from ecgen.limb.reductions.montgomery import MontgomeryReduction
from ecgen.targets.core.base import NEVER, KernelKey

TABLE_FILE = Path(__file__).with_name("measured.json")
ANY_SCRIPT = KernelKey("script")  # its entry applies to every script, unless the script's own says otherwise
_MOST_SPARE_BITS = 3  # unused bits in the top limb; primes with more count as having this many
_MOST_LIMBS_IN_SHORT_ROWS = 4
_LIMBS_OF_NESTED_SQUARES = range(5, 10)  # shorter ones save too few additions; longer ones were not measured


@dataclass(frozen=True)
class Entry:
    gain: float
    cpu: str
    choices: Mapping[str, Any] = field(default_factory=dict)  # as `Choices.changed` takes them


Table = dict[str, dict[str, Entry]]  # by shape, then by kernel


def rules(field: FieldType, key: KernelKey) -> dict[str, Any]:
    """The defaults of both scalar paths. A square reads each word many times, so it keeps them in registers."""
    chosen = {"factors": "registers"} if key.name == "sqr" and field.degree == 1 else {}
    if field.plan.spare_bits and field.plan.limbs >= _MOST_LIMBS_IN_SHORT_ROWS:
        chosen["corrections"] = "masks"  # conditional moves were measured 2% slower modulo 2^255-19
    return chosen


def mulx_rules(plan: FieldPlan, key: KernelKey) -> dict[str, Any]:
    """The further defaults of the path with mulx."""
    # Each of these two saves a pass over the words.
    chosen: dict[str, Any] = {"montgomery": "interleaved", "multiples": "one-row"}
    if (
        plan.reduction == MontgomeryReduction.name
        and plan.limbs > _MOST_LIMBS_IN_SHORT_ROWS
        and not plan.spare_bits
    ):
        chosen["montgomery"] = "separate"  # interleaved, every row would have one more carry to keep
    if key.name == "sqr" and plan.limbs in _LIMBS_OF_NESTED_SQUARES:
        chosen["squares"] = "nested"
    if plan.limbs <= _MOST_LIMBS_IN_SHORT_ROWS:
        # Short rows leave registers for a factor, and are over before the multiplier's port could clog.
        chosen |= {
            "factors": "registers",
            "row_end": "adc",
            "shortest_paced_row": NEVER,
            "shortest_adcx_row": 2,
        }
    return chosen


def shape_key(field: FieldType) -> str:
    plan = field.plan
    spare = min(plan.spare_bits, _MOST_SPARE_BITS)
    return f"{plan.reduction}; limbs {plan.limbs}; spare bits {spare}; degree {field.degree}"


def entry_name(key: KernelKey, path: str) -> str:
    return " ".join(filter(None, (key.name, key.digest, f"on {path}")))


def inherited(field: FieldType, key: KernelKey, path: str) -> Mapping[str, Any]:
    """The choices that a script's kernel takes from the entry for any script. Other kernels take none."""
    return entry_choices(field, ANY_SCRIPT, path) if key.digest else {}


def entry_choices(field: FieldType, key: KernelKey, path: str) -> Mapping[str, Any]:
    entry = table().get(shape_key(field), {}).get(entry_name(key, path))
    return entry.choices if entry else {}


def filled(choices: Choices, defaults: Mapping[str, Any]) -> Choices:
    """The defaults fill what the user left open. A setting that the user gave overrides a default for one row too."""
    given = changed_choices(choices)
    found = {name: value for name, value in defaults.items() if name not in given}
    if "row_changes" in found:
        found["row_changes"] = tuple(change for change in found["row_changes"] if change[1] not in given)
    return choices.changed(**found)


@functools.cache
def table() -> Table:
    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    def entry(gain: float, cpu: str, **choices: Any) -> Entry:
        return Entry(gain, cpu, {name: frozen(value) for name, value in choices.items()})

    shapes = json.loads(TABLE_FILE.read_text())
    return {
        shape: {name: entry(**members) for name, members in kernels.items()}
        for shape, kernels in shapes.items()
    }


def save(shapes: Table) -> None:
    """One line for each kernel."""

    def line(name: str, entry: Entry) -> str:
        return f"  {json.dumps(name)}: {json.dumps({'gain': entry.gain, **entry.choices, 'cpu': entry.cpu})}"

    blocks = [
        f" {json.dumps(shape)}: {{\n" + ",\n".join(line(*item) for item in sorted(kernels.items())) + "\n }"
        for shape, kernels in sorted(shapes.items())
        if kernels
    ]
    TABLE_FILE.write_text("{\n" + ",\n".join(blocks) + "\n}\n")
    table.cache_clear()
