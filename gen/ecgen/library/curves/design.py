"""What is decided about a curve before any code is made. A *role* is a formula's job, such as `double` or `add`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ecgen.compile.definitions import FormulaKernel
from ecgen.compile.passes import lay_out
from ecgen.curve import plans
from ecgen.curve.catalogue import curve_file, load_curve
from ecgen.curve.endomorphism import Endomorphism, find_endomorphism
from ecgen.curve.maps import edwards_to_montgomery
from ecgen.curve.models import Edwards, Weierstrass
from ecgen.curve.parameters import Curve
from ecgen.curve.psi_formula import psi_formula
from ecgen.curve.role_formulas import Defines, RoleFormula, builtin_formula, choose_formulas
from ecgen.field.plan import FieldType
from ecgen.formula.choices import Choices
from ecgen.library.options import Arguments, Options
from ecgen.targets.registry import leading

COMB_ROLES = {"weierstrass": ("double", "complete_mixed_add"), "edwards": ("extended_double", "mixed_add")}
# Both count instructions. The first leaves half of a decoded-instruction cache to the addition and the table scan.
_LONGEST_LOOPED_DOUBLING = 2048
_LONGEST_MERGED_DOUBLINGS = 2500  # those of P-256 are longer: 21 KB, for 0.3% of the time
SMALL_WINDOW, SMALL_COMB = 4, plans.CombSize(4, 2)
_TABLE_ROLES = ("co_z_double", "co_z_add")


@dataclass(frozen=True)
class CurveDesign:
    """A Montgomery curve has no window and no NAF. Its comb, if any, is `public_key`'s, with `comb_formulas`."""

    curve: Curve
    formulas: Mapping[str, RoleFormula]
    comb: plans.Comb | None = None
    window: plans.Window | None = None
    naf: plans.Naf | None = None
    base_naf: plans.Naf | None = None
    public_key: plans.PublicKeyComb | None = None
    comb_formulas: Mapping[str, RoleFormula] = field(default_factory=dict)
    endomorphism: Endomorphism | None = None  # if it is used; `formulas` then has its `psi`
    compact_roles: tuple[str, ...] = ()  # their formulas call shared products, to keep the code small
    is_small: bool = False  # whether the code's size counts for more than its speed
    # For each role whose formula the prover could not *tie* to the group law, that is, show to agree with it: why not.
    untied_roles: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_flipped(self) -> bool:
        """Whether this is an Edwards curve whose Montgomery form has u = (y + 1)/(y - 1), and not its negative."""
        return isinstance(self.curve.equation, Edwards) and edwards_to_montgomery(self.curve.equation).flipped

    @property
    def parts(self) -> int:
        """Into how many shorter scalars the endomorphism splits a scalar; 1 without an endomorphism."""
        return self.endomorphism.dimension if self.endomorphism else 1

    @property
    def naf_bits(self) -> int:
        """The bits of each of those parts in the variable-time multiplications, which recode them as NAFs."""
        split = self.endomorphism
        return split.lattice.bits(odd=False) if split else self.curve.order.bit_length()

    @property
    def shares_z(self) -> bool:
        """Whether a table's points share one Z, which saves an inversion. They then lie on an isomorphic curve.
        With a = 0, the built-in formulas work on every such curve."""
        equation = self.curve.equation
        return isinstance(equation, Weierstrass) and not equation.a and not self.curve.formulas

    @property
    def has_affine_naf(self) -> bool:
        """Whether the variable-time tables are made affine. For a single table, that would cost what it saves."""
        return self.shares_z or (self.curve.model == "weierstrass" and self.endomorphism is not None)

    @property
    def complete_comb_rounds(self) -> int:
        """How many rounds of the comb use complete additions. If any must, small code does in all, saving a formula."""
        assert self.comb
        return self.comb.rounds if self.is_small and self.comb.complete_rounds else self.comb.complete_rounds

    @property
    def used_defines(self) -> set[str]:
        return {name for chosen in self.formulas.values() for name in chosen.used_defines}

    @property
    def risks(self) -> dict[str, list[str]]:
        """What makes a library unsafe, by the value of `--allow` that accepts it."""
        sampled = [
            f"the formula for {role} was only sampled: deciding it for all operands is past the checker's limits"
            for role, chosen in self.formulas.items()
            if chosen.is_only_sampled
        ]
        found = {"weak-curve": self.curve.weaknesses, "sampled-formula": sampled}
        return {permission: causes for permission, causes in found.items() if causes}

    @property
    def cautions(self) -> list[str]:
        """What whoever uses the library should know, so the header and the bindings repeat it."""
        return [
            *(
                f"{cause} (--allow {permission})"
                for permission, causes in self.risks.items()
                for cause in causes
            ),
            *self.curve.cautions,
        ]

    @property
    def unused_roles(self) -> list[str]:
        """The roles that the curve's file fills, but that no function needs."""
        return [role for role in self.curve.formulas if role not in self.formulas]

    @property
    def warnings(self) -> list[str]:
        return [
            *self.cautions,
            *(
                f"{reason}; so the functions that use it are not marked [proved]"
                for reason in self.untied_roles.values()
            ),
            *(warning for chosen in self.formulas.values() for warning in chosen.warnings),
            *(
                f"the formula for {role} is not used: with an endomorphism, tables are affine and take mixed_{role}"
                for role in self.unused_roles
            ),
        ]


def design_curve(
    curve: Curve,
    size: plans.CombSize,
    defines: Defines,
    window: int = 0,
    use_endomorphism: bool = True,
    is_small: bool = False,
) -> CurveDesign:
    formulas = choose_formulas(curve, defines)
    if curve.dh is None:
        comb = plans.plan_comb(curve.equation, curve.generator, curve.order, size)
        nafs = plans.plan_naf(curve.order), (plans.plan_naf if is_small else plans.plan_base_naf)(curve.order)
        window = window or (SMALL_WINDOW if is_small else 0)
        endomorphism = find_endomorphism(curve) if use_endomorphism else None
        if endomorphism:
            formulas["psi"] = psi_formula(curve, endomorphism)
        windows = plans.plan_window(curve, window, endomorphism.lattice if endomorphism else None)
        design = CurveDesign(
            curve, formulas, comb, windows, *nafs, endomorphism=endomorphism, is_small=is_small
        )
        unused = ("add", "double_add") if design.has_affine_naf else ()
        if is_small and not formulas["repeated_double"].is_users:
            del formulas["repeated_double"]
        return replace(
            design, formulas={role: chosen for role, chosen in formulas.items() if role not in unused}
        )
    public_key = plans.plan_public_key(curve, size)
    if public_key is None:
        return CurveDesign(curve, formulas)
    comb_formulas = {role: builtin_formula(public_key.comb.equation, role) for role in COMB_ROLES["edwards"]}
    return CurveDesign(curve, formulas, public_key.comb, public_key=public_key, comb_formulas=comb_formulas)


def without_slow_repetition(design: CurveDesign, field: FieldType, choices: Choices) -> CurveDesign:
    """Drops the built-in formula for four doublings if it is so long that four calls of a short `double` beat it.

    Where products are that long, calling them costs little, so the formulas that only build tables call theirs.
    """
    repeated = design.formulas.get("repeated_double")
    if repeated is None or repeated.is_users:
        return design
    single, merged = (
        lay_out(FormulaKernel(each.role, "", each.formula, field), leading(), choices)
        for each in (design.formulas["double"], repeated)
    )
    is_short = single.is_fused and single.fused_instructions <= _LONGEST_LOOPED_DOUBLING
    if merged.is_fused and (
        choices.fuse == "always" or merged.fused_instructions <= _LONGEST_MERGED_DOUBLINGS
    ):
        return design
    design = replace(design, compact_roles=_TABLE_ROLES if choices.fuse == "auto" else ())
    if not is_short:
        return design
    return replace(
        design, formulas={role: each for role, each in design.formulas.items() if each is not repeated}
    )


def curve_arguments(options: Options) -> Arguments:
    """The curve's options for the comment atop each file. A path loses its folder, and what could end a comment."""
    assert options.curve is not None
    path = curve_file(options.curve)
    source = re.sub(r"[^A-Za-z0-9_.:+-]", "_", path.name) if path else load_curve(options.curve).name
    return {"curve": source, **({"comb": str(plans.CombSize.parse(options.comb))} if options.comb else {})}
