"""What `ecgen inspect` prints, as a table or as JSON."""

import math
from typing import Any

from ecgen.cli.output import print_table
from ecgen.curve.models import Edwards, Equation
from ecgen.curve.spelling import spell_element, spell_integer
from ecgen.curve.weakness import rho_bits
from ecgen.field.factoring import Bounded
from ecgen.field.shape import shape_of
from ecgen.search.inspection import Inspection

_ADDITION_LAWS = {
    ("weierstrass", True): "complete formulas hold on the whole curve, whose order is odd",
    ("weierstrass", False): "not complete: the usual complete formulas fail at points of order 2",
    ("edwards", True): "complete: a is a square and d is not",
    ("edwards", False): "not complete: the unified law has exceptions outside the prime-order group",
    ("montgomery", True): "has a complete Edwards form: A^2-4 is no square",
    ("montgomery", False): "has no complete Edwards form: A^2-4 is a square",
}


def print_inspection(found: Inspection) -> None:
    curve = found.curve
    extension = f"F_p[i], i^2 = {curve.field.i_squared}, " if curve.extension_degree == 2 else ""
    is_clamped = curve.secret_bits < math.log2(curve.order)
    keys = "the bits that clamping leaves of a secret" if is_clamped else "log2 of the order"
    rows = [
        ("curve", curve.name),
        ("field", f"{extension}p = {shape_of(curve.prime).spelling}"),
        *_equation_rows(curve.equation),
        ("order", f"{spell_integer(curve.order)} (prime, {curve.order.bit_length()} bits)"),
        ("cofactor", spell_integer(curve.cofactor)),
        (
            "generator",
            ", ".join(f"{k} = {spell_element(v)}" for k, v in zip("xy", curve.generator.xy, strict=True)),
        ),
        ("trace", spell_integer(curve.trace)),
        ("rho complexity", f"2^{rho_bits(curve.order):.1f}"),
        ("security", f"{curve.secret_bits / 2:.1f} bits (half of {keys})"),
        ("embedding degree", _embedding_text(found)),
        ("CM discriminant", _discriminant_text(found.discriminant)),
        ("addition law", _ADDITION_LAWS[curve.model, found.complete]),
    ]
    if curve.dh:
        side = "twist" if found.base_point_on_twist else "curve"
        rows.append(("base point", f"u = {spell_integer(curve.dh.base_u)}, on the {side}"))
    rows += _twist_rows(found)
    if not found.forms:
        rows.append(("other forms", "none: the curve has no Montgomery or Edwards form over this field"))
    for form in found.forms:
        rows += [
            ("", ""),
            *_equation_rows(form.equation),
            ("  map", form.map_to),
            ("  inverse", form.map_back),
        ]
        rows += [(f"  {name}", spell_element(value)) for name, value in form.constants.items()]
    print_table(rows)
    if found.lines_to_add:
        print("\nAdd to the file, above any [formulas]:", *found.lines_to_add, sep="\n")


def _equation_rows(equation: Equation) -> list[tuple[str, str]]:
    coefficients = _coefficients(equation)
    text = equation.text
    if isinstance(equation, Edwards) and equation.is_complete():
        text += " (complete)"
    return [(f"{equation.model.title()} form", text), *((f"  {k}", v) for k, v in coefficients.items())]


def _coefficients(equation: Equation) -> dict[str, str]:
    return {name: spell_element(value) for name, value in equation.coefficients.items()}


def _twist_rows(found: Inspection) -> list[tuple[str, str]]:
    order, count = found.twist_order, found.curve.twist_point_count
    if not order.exact:
        return [
            ("twist points", spell_integer(count)),
            ("twist order", _range_text(order)),
            ("twist rho", f"under 2^{rho_bits(order.high) + 0.1:.1f} (a bound)"),
        ]
    return [
        ("twist order", f"{spell_integer(order.low)} (prime, {order.low.bit_length()} bits)"),
        ("twist cofactor", spell_integer(count // order.low)),
        ("twist rho", f"2^{rho_bits(order.low):.1f}"),
    ]


def _range_text(value: Bounded) -> str:
    low, high = math.floor(10 * math.log2(value.low)) / 10, math.ceil(10 * math.log2(value.high)) / 10
    return f"from 2^{low} to 2^{high} (bounds: factoring was not finished)"


def _embedding_text(found: Inspection) -> str:
    degree = found.embedding_degree
    if degree is None:
        return "none: the order is p"
    index = (found.curve.order - 1) // degree.high
    text = str(degree.high) if degree.high <= index or degree.high < 1 << 64 else f"(order-1)/{index}"
    text = text.replace("(order-1)/1", "order-1") if index == 1 else text
    return text if degree.exact else f"a divisor of {text}, {_range_text(degree)}"


def _discriminant_text(size: Bounded | None) -> str:
    if size is None:
        return "none: the curve is supersingular"
    if not size.exact:
        return f"negative, of size {_range_text(size)}"
    return f"-{size.low}" if size.low < 1 << 64 else f"-{size.low:#x} (about -2^{math.log2(size.low):.1f})"


def inspection_json(found: Inspection) -> dict[str, Any]:
    """Integers that may be large are decimal strings, since many JSON readers would round them."""
    curve, twist, size = found.curve, found.twist_order, found.discriminant
    degree = found.embedding_degree
    return {
        "ok": not found.curve.weaknesses,
        "name": curve.name,
        "model": curve.model,
        "prime": str(curve.prime),
        "extension_degree": curve.extension_degree,
        "coefficients": _coefficients(curve.equation),
        "order": str(curve.order),
        "cofactor": str(curve.cofactor),
        "generator": [spell_element(value) for value in curve.generator.xy],
        "trace": str(curve.trace),
        "rho_bits": rho_bits(curve.order),
        "security_bits": round(curve.secret_bits / 2, 1),
        "embedding_degree": degree and _bounds(degree.low, degree.high),
        "cm_discriminant": size and _bounds(-size.high, -size.low),
        "complete": found.complete,
        "base_point_on_twist": found.base_point_on_twist,
        "twist": {
            "points": str(curve.twist_point_count),
            "order": _bounds(twist.low, twist.high),
            "cofactor": str(curve.twist_point_count // twist.low) if twist.exact else None,
            "rho_bits": rho_bits(twist.low) if twist.exact else None,
        },
        "forms": [
            {
                "model": form.equation.model,
                "coefficients": _coefficients(form.equation),
                "map": form.map_to,
                "inverse": form.map_back,
                "constants": {name: spell_element(value) for name, value in form.constants.items()},
            }
            for form in found.forms
        ],
        "lines_to_add": found.lines_to_add,
        "weaknesses": found.curve.weaknesses,
        "warnings": found.warnings,
    }


def _bounds(low: int, high: int) -> dict[str, Any]:
    return {"exact": low == high, "at_least": str(low), "at_most": str(high)}
