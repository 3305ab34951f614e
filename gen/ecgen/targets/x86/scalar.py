"""The two scalar paths: `adx` with mulx, adcx and adox, and `x86-64` for every other processor."""

from abc import abstractmethod
from typing import Any

from ecgen.field.plan import FieldType
from ecgen.formula.choices import Choices
from ecgen.limb.core import opcodes
from ecgen.limb.core.builder import Style
from ecgen.limb.core.ir import Kernel
from ecgen.targets.core.base import NEVER, Fusion, KernelKey, StyleSetting, Target
from ecgen.targets.x86 import measured, rows
from ecgen.targets.x86.processor import X86

# A formula's products are inlined (*fused*) while they stay well inside a decoded-instruction cache of 4,096 entries.
_MOST_FUSED_INSTRUCTIONS = 3600
_MOST_LIMBS_IN_SUMS = 9

_SETTINGS = {
    "product": StyleSetting("auto, comba or mulx", ("comba", "mulx")),
    "high_words": StyleSetting(
        "auto, to-low or to-sum: where a row adds each high word", ("to-low", "to-sum")
    ),
    "row_end": StyleSetting("auto, adox, adcx or adc: what adds a row's last carry", ("adox", "adcx", "adc")),
    "shortest_adcx_row": StyleSetting(
        f"rows of this many products add by adcx; {NEVER} for none, 0 for the default",
        lengths=(2, 3, 5, NEVER),
    ),
    "shortest_paced_row": StyleSetting(
        f"rows of this many products end in an idle mulx; {NEVER} for none, 0 for the default",
        lengths=(2, 4, 6, NEVER),
    ),
    "pipeline": StyleSetting(
        "auto, none or one-ahead: how far a row's mulx runs ahead of its additions", ("none", "one-ahead")
    ),
    "squares": StyleSetting("auto, rows or nested: how a square adds its products", ("rows", "nested")),
    "in_rdx": StyleSetting("auto, first or second factor", ("second", "first")),
    "factors": StyleSetting(
        "auto, memory or registers: where the other factor lies", ("memory", "registers")
    ),
    "multiples": StyleSetting("auto, apart or one-row: how a fold adds a multiple", ("apart", "one-row")),
    "montgomery": StyleSetting("auto, separate or interleaved rows", ("separate", "interleaved")),
    "stores": StyleSetting("auto, early or late", ("early", "late")),
}
_FIELDS = {"in_rdx": "row_factor"}  # a setting's name in the `Style`, where it has another there


class Scalar(Target):
    processor = X86()

    @abstractmethod
    def inherited(self, field: FieldType, key: KernelKey) -> dict[str, Any]:
        """The defaults that a kernel has unless its own entry in measured.json says otherwise."""

    def with_defaults(self, choices: Choices, field: FieldType, key: KernelKey) -> Choices:
        return measured.filled(
            choices, {**self.inherited(field, key), **measured.entry_choices(field, key, self.name)}
        )

    def plain_value(self, setting: str) -> Any:
        """What the setting is where no rule or measurement changes it."""
        value = getattr(self.style(Choices()), _FIELDS.get(setting, setting))
        return "mulx" if (setting, value) == ("product", "rows") else value

    def chosen(self, choices: Choices) -> dict[str, Any]:
        """The choices that apply to this path, as arguments for its style."""
        given: dict[str, Any] = {
            _FIELDS.get(name, name): value for name, value in choices.styles if name in self.settings
        }
        given["corrections"] = choices.value("corrections", "moves")
        if given.get("product") == "mulx":
            given["product"] = "rows"
        return given


class _Adx(Scalar):
    name = tag = "adx"
    forcing_macro = "ECGEN_FORCE_ADX"
    cpu_flags = frozenset(("adx", "bmi2"))
    fusion = Fusion(3.5, _MOST_FUSED_INSTRUCTIONS, _MOST_LIMBS_IN_SUMS)
    settings = _SETTINGS
    row_settings = (
        *("high_words", "row_end", "shortest_adcx_row", "shortest_paced_row", "pipeline"),
        *("in_rdx", "factors", "squares"),  # on a product's first row
    )

    def style(self, choices: Choices) -> Style:
        changes = tuple((row, _FIELDS.get(name, name), value) for row, name, value in choices.row_changes)
        return rows.MulxStyle(**self.chosen(choices), row_changes=changes)

    def inherited(self, field: FieldType, key: KernelKey) -> dict[str, Any]:
        return {
            **measured.rules(field, key),
            **measured.mulx_rules(field.plan, key),
            **measured.inherited(field, key, self.name),
        }

    def improves_on_baseline(self, kernel: Kernel) -> bool:
        return any(op.code in (rows.MULX, rows.ADCX, rows.ADOX, opcodes.CALL) for op in kernel.ops)


class _Baseline(Scalar):
    name, tag = "x86-64", "x64"
    forcing_macro = "ECGEN_FORCE_X86_64"
    # Only products as short as 4 limbs modulo 2^n - k are inlined. Calls cost about 5%, and save most of the size.
    fusion = Fusion(6.0, _MOST_FUSED_INSTRUCTIONS, _MOST_LIMBS_IN_SUMS, most_multiplications_in_product=22)
    settings = {name: _SETTINGS[name] for name in ("in_rdx", "factors", "stores")}  # noqa: RUF012

    def style(self, choices: Choices) -> Style:
        return rows.MulStyle(**self.chosen(choices))

    def inherited(self, field: FieldType, key: KernelKey) -> dict[str, Any]:
        """The best order of a formula's operations is measured only on `adx`, and serves here too."""
        return measured.rules(field, key) | {
            "order": measured.entry_choices(field, key, ADX.name).get("order", ())
        }


ADX, BASELINE = _Adx(), _Baseline()
