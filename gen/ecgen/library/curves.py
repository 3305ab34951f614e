"""Adds a curve to a library: its formulas' kernels, its tables and its functions."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ecgen.curve import coordinates
from ecgen.curve.elements import Element
from ecgen.curve.maps import edwards_to_montgomery
from ecgen.curve.models import Edwards, Equation, Point
from ecgen.curve.plans import Comb, Naf, odd_multiples
from ecgen.curve.role_formulas import RoleFormula
from ecgen.curve.roles import REPEATED_DOUBLINGS, ROLES
from ecgen.curve.spelling import spell_element, spell_integer
from ecgen.field.shape import WORD_BITS, to_words, trailing_zeros, word_count
from ecgen.formula.ladder import state_bound
from ecgen.library import curve_answers, curve_functions, wiping
from ecgen.library.curve_design import COMB_ROLES, CurveDesign, describe_curve, spell_equation
from ecgen.library.curve_splitting import splitting_context
from ecgen.library.fields import add_prime_field, stored_words
from ecgen.library.kernels import FieldType
from ecgen.library.model import Library, Section
from ecgen.library.wiping import Wipe
from ecgen.limb.reductions.choice import plan_field
from ecgen.limb.selection import conditional_move, table_scan

_ROLE_PREFIX = "role_"


def add_curve(library: Library, design: CurveDesign) -> None:
    """The library must have the field of the coordinates."""
    field = library.fields["fe2" if design.curve.extension_degree == 2 else "fe"]
    library.curve = describe_curve(design, field.plan.limbs)
    builder = _Builder(library, design, field)
    scalars = plan_field(design.curve.order, None)
    add_prime_field(library, "scalar", scalars, "Scalars, modulo the order", merged=False)
    for section in library.sections:
        _wipe_after_field_functions(library, section)
    library.sections.append(builder.ladder_section() if design.curve.dh else builder.point_section())
    library.warnings += [warning.message for warning in design.curve.warnings]
    library.warnings += [
        f"the formula for {role} is not used: with an endomorphism, tables are affine and take mixed_{role}"
        for role in design.curve.formulas
        if role not in design.formulas
    ]


def _wipe_after_field_functions(library: Library, section: Section) -> None:
    """Single kernels on coordinates are left out: a wipe would take several times as long as most of them."""
    field = library.fields[section.context["type"]]
    family = [each for each in library.fields.values() if each.plan is field.plan]
    operations, power = wiping.field_operations(library.kernels, family), f"{field.name}_power"
    library.wipes[field.name] = Wipe(6 * wiping.element_bytes(field), operations)
    library.wipes[power] = Wipe(_root_bytes(library, field) + wiping.inversion_bytes(field), operations)
    for index, function in enumerate(section.functions):
        if field.name == "scalar" or not function.is_kernel:
            is_power = function.name.endswith(("inv", "sqrt", "square"))
            section.functions[index] = replace(function, wipe=power if is_power else field.name)


def _root_bytes(library: Library, field: FieldType) -> int:
    base = next(each.context for each in library.sections if each.context["plan"] is field.plan)
    return wiping.root_bytes(field, base["root"]["slots"])


class _Builder:
    def __init__(self, library: Library, design: CurveDesign, field: FieldType) -> None:
        self.library, self.design, self.field, self.curve = library, design, field, design.curve
        self.element_bytes = wiping.element_bytes(field)
        self.field_operations = wiping.field_operations(library.kernels, library.fields.values())
        self.root_bytes = _root_bytes(library, field)

    def point_section(self) -> Section:
        curve, design, equation = self.curve, self.design, self.curve.equation
        comb, window, base_naf = design.comb, design.window, design.base_naf
        assert comb and window and base_naf and design.naf
        self.add_formulas(equation, design.formulas.values())
        is_edwards = isinstance(equation, Edwards)
        entry_size = 4 if is_edwards else 2
        context = self.common_context() | self.comb_context(comb)
        context |= self.split_context(context["scalar_words"])
        context |= {
            "window": window,
            "window_scan": self.add_scan(window.entries, entry_size),
            "move_point": self.add_move(3, swap=False),
            "naf": design.naf,
            "base_naf": base_naf,
            "base_multiples": [self.affine_entries(equation, table) for table in self.base_tables(base_naf)],
            "shares_z": design.shares_z,
            "has_affine_naf": design.has_affine_naf,
            "generator": [self.stored(value) for value in curve.generator.xy],
            "coefficients": {name: self.stored(value) for name, value in equation.coefficients.items()},
            "repeated": REPEATED_DOUBLINGS if "repeated_double" in design.formulas else 0,
            "cofactor_twos": trailing_zeros(curve.cofactor),
            "cofactor_odd": (odd := curve.cofactor >> trailing_zeros(curve.cofactor)),
            "cofactor_odd_words": to_words(odd, word_count(odd) + 1),
            "cofactor_inverse": to_words(pow(curve.cofactor, -1, curve.order), context["scalar_words"]),
            "scalar_bytes": curve_functions.scalar_bytes(curve),
            "compressed_bytes": curve_functions.compressed_bytes(curve),
            "answers": curve_answers.point_answers(curve),
        }
        if isinstance(equation, Edwards):
            form = edwards_to_montgomery(equation)
            context |= {
                "twice_d": self.stored(2 * equation.d),
                "flipped": form.flipped,
                "montgomery_form": spell_equation(form.montgomery),
            }
        scalars, inversion = 8 * context["scalar_words"], wiping.inversion_bytes(self.field)
        parts = context["parts"]
        tables = parts * (window.entries + 1) * entry_size + (
            0 if is_edwards else max(window.entries, design.naf.entries)
        )
        self.add_wipe("element", 4, 0, [])
        self.add_wipe("point", 10, inversion, ["double", "complete_add"])
        self.add_wipe("comb", 14, 2 * scalars + comb.columns, COMB_ROLES[curve.model], context["comb_scan"])
        self.add_wipe(
            "window",
            tables + 40,
            (3 + 2 * parts) * scalars + inversion + self.root_bytes,
            design.formulas,
            context["window_scan"],
        )
        return Section("Points", "points", curve_functions.point_functions(curve), context)

    def ladder_section(self) -> Section:
        curve, public_key, dh = self.curve, self.design.public_key, self.curve.dh
        assert dh
        self.add_formulas(curve.equation, self.design.formulas.values())
        swaps, size = "ladder_step" in self.design.formulas, curve_functions.coordinate_bytes(curve)
        context = self.common_context()
        context |= {
            "dh": dh,
            "base_u": list(dh.base_u.to_bytes(size, "little")),
            "swaps": swaps,
            "is_state_unreduced": state_bound(self.field.plan) > self.field.plan.bound,
            "select_pair": self.add_move(2, swap=True) if swaps else self.add_scan(2, 2),
            "public_key": public_key,
            "scalar_words": size // 8 + 2,
            "answers": curve_answers.ladder_answers(curve),
        }
        if public_key:
            comb = public_key.comb
            self.add_formulas(comb.equation, self.design.comb_formulas.values())
            context |= self.comb_context(comb, 8 * size)
            shift = max(0, dh.clamp_top_bit + 1 - comb.order.bit_length())
            context |= {
                "shift": shift,
                "shifted_order": to_words(comb.order << shift, context["scalar_words"]),
            }
        scalars, inversion = 8 * context["scalar_words"], wiping.inversion_bytes(self.field)
        self.add_wipe("ladder", 10, scalars + inversion, self.design.formulas, context["select_pair"])
        if public_key:
            self.add_wipe(
                "comb",
                16,
                4 * scalars + inversion + comb.columns,
                self.design.comb_formulas,
                context["comb_scan"],
            )
        functions = curve_functions.ladder_functions(curve, has_comb=public_key is not None)
        return Section("Diffie-Hellman", "ladder", functions, context)

    def common_context(self) -> dict[str, Any]:
        curve = self.curve
        return {
            "type": self.field.name,
            "curve": curve,
            "equation": spell_equation(curve.equation),
            "order": spell_integer(curve.order),
            "generator_xy": [spell_element(value) for value in curve.generator.xy],
            "degree": self.field.degree,
            "coordinate_bytes": curve_functions.coordinate_bytes(curve),
        }

    def split_context(self, scalar_words: int) -> dict[str, Any]:
        endomorphism = self.design.endomorphism
        if endomorphism is None:
            bits = self.curve.order.bit_length()
            return {
                "split": None,
                "parts": 1,
                "part_words": scalar_words,
                "naf_bits": bits,
                "conjugates": False,
            }
        lattice = endomorphism.lattice
        return {
            "split": splitting_context(lattice),
            "lattice": lattice,
            "parts": lattice.dimension,
            "part_words": lattice.bits(odd=True) // WORD_BITS + 2,
            "naf_bits": lattice.bits(odd=False),
            "conjugates": endomorphism.psi.conjugates,
        }

    def base_tables(self, naf: Naf) -> list[list[Point]]:
        curve, endomorphism = self.curve, self.design.endomorphism
        tables = [odd_multiples(curve.equation, curve.generator, naf.entries)]
        while endomorphism and len(tables) < endomorphism.dimension:
            tables.append([endomorphism.psi(point) for point in tables[-1]])
        return tables

    def comb_context(self, comb: Comb, scalar_bits: int = 0) -> dict[str, Any]:
        # A read of several bits may touch the word after the last.
        words = max(comb.teeth * comb.columns, scalar_bits) // WORD_BITS + 2
        tables = [self.affine_entries(comb.equation, table) for table in comb.table_points()]
        return {
            "comb": comb,
            "comb_tables": tables,
            "comb_scan": self.add_scan(comb.entries, len(tables[0][0])),
            "scalar_words": words,
            "order_words": to_words(comb.order, words),
        }

    def stored(self, value: Element) -> list[list[int]]:
        return [stored_words(self.field.plan, part) for part in value.parts]

    def affine_entries(self, equation: Equation, points: Sequence[Point]) -> list[list[list[list[int]]]]:
        form = coordinates.cached_affine if isinstance(equation, Edwards) else coordinates.affine
        return [
            [self.stored(value) for value in form(equation, point, equation.field(1))] for point in points
        ]

    def add_formulas(self, equation: Equation, formulas: Iterable[RoleFormula]) -> None:
        for each in formulas:
            meaning = "psi(P)" if each.role == "psi" else ROLES[equation.model][each.role].meaning
            summary = f"{meaning}, by {each.origin}"
            kernels = self.library.kernels
            add = kernels.add_ladder_step if each.role == "ladder_sum_step" else kernels.add_script
            add(replace(each.formula, name=_ROLE_PREFIX + each.role), self.field, summary)

    def add_scan(self, entries: int, elements: int) -> str:
        words = elements * self.element_bytes // 8
        name = f"scan_{entries}x{words}"
        if name not in self.library.kernels.operations:
            self.library.kernels.add_words(name, partial(table_scan, entries=entries, words=words))
        return name

    def add_move(self, elements: int, swap: bool) -> str:
        words = elements * self.element_bytes // 8
        name = f"{'cswap' if swap else 'cmov'}_{words}"
        self.library.kernels.add_words(name, partial(conditional_move, words=words, swap=swap))
        return name

    def add_wipe(self, name: str, elements: int, other_bytes: int, roles: Iterable[str], *scans: str) -> None:
        """For C code that holds at most these coordinates and other bytes, and runs these kernels."""
        operations = (*self.field_operations, *scans, *(_ROLE_PREFIX + role for role in roles))
        self.library.wipes[name] = Wipe(elements * self.element_bytes + other_bytes, operations)
