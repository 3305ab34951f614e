"""The field API. Every arithmetic function is a formula, compiled like a user's script."""

import functools

from ecgen.field.plan import FieldType
from ecgen.formula.graph import Formula
from ecgen.library.core.api import Argument, Describer, Function
from ecgen.library.fields.answers import FieldAnswers
from ecgen.script.load import load_text

_BASIC = {
    "add": "r = a + b",
    "sub": "r = a - b",
    "mul": "r = a*b",
    "neg": "r = -a",
    "sqr": "r = a^2",
    "mul2": "r = 2*a",
    "mul3": "r = 3*a",
    "div2": "r = a/2",
}
_MERGED = {
    "dblsub": "r = a - 2*b",
    "subdblsub": "r = a - b, s = a - b - 2*c",
    "subsub": "r = a - b - c",
    "addsub": "r = a + b - c",
    "sumdiff": "r = a + b, s = a - b",
    "sub2": "r = a - b, s = c - d",
    "mul3div2": "r = 3*a/2",
    "mul2mul3": "r = 2*a, s = 3*a",
}


def formula_texts(field: FieldType, merged: bool) -> dict[str, str]:
    return _BASIC | ({"conj": "r = conj(a)"} if field.degree == 2 else {}) | (_MERGED if merged else {})


@functools.cache
def formula_of(text: str) -> Formula:
    statements = text.split(", ")
    outputs = " ".join(statement[0] for statement in statements)
    return load_text(
        f"# outputs: {outputs}\n" + "".join(f"{s.replace('=', ':=')};" for s in statements)
    ).formula()


def _is_coordinate(field: FieldType) -> bool:
    return field.name != "scalar"


def formula_function(name: str, formula: Formula, field: FieldType, contract: str) -> Function:
    outputs = (Argument(output, field.name, "output") for output, _ in formula.outputs)
    inputs = (Argument(input_name, field.name) for input_name in formula.inputs)
    cases = functools.partial(FieldAnswers(field).formula, formula)
    return Function(name, (*outputs, *inputs), contract, is_brief=_is_coordinate(field), cases=cases)


def other_functions(field: FieldType) -> list[Function]:
    """The field's functions that are not a single formula."""
    kind, size, is_prime_field = field.name, field.plan.byte_length * field.degree, field.degree == 1
    r, a, b = Argument("r", kind, "output"), Argument("a", kind), Argument("b", kind)
    flag = Argument("flag", "uint64_t", "value")
    function, is_brief = Describer(FieldAnswers(field), f"{kind}_"), _is_coordinate(field)
    modulus = "the order" if kind == "scalar" else "p"
    root = "even root" if is_prime_field else "root whose first non-zero part is even"

    functions = [
        function(
            "from_bytes",
            f"r = in mod {modulus}, always, from {size} bytes; returns whether "
            f"{'in is' if is_prime_field else 'both parts are'} below {modulus}",
            r,
            Argument("in", "bytes", length=size),
        ),
        function(
            "to_bytes",
            f"out = a, fully reduced, in {size} bytes",
            Argument("out", "bytes", "output", size),
            a,
        ),
        function("set_u64", f"r = x mod {modulus}", r, Argument("x", "uint64_t", "value")),
        function(
            "mul_small",
            "r = k*a",
            r,
            a,
            Argument("k", "uint32_t", "value"),
            is_brief=is_brief and is_prime_field,
        ),
        function("sqr_n", "r = a^(2^n); n is public", r, a, Argument("n", "unsigned", "count")),
        function("inv", "r = 1/a, and 0 for 0", r, a),
        function("sqrt", f"r = the {root}; for a non-square, returns 0 and r = 0", r, a),
        function("is_zero", "whether a = 0", a, returns="int"),
        function("is_square", "whether a is a square; 0 is one", a, returns="int"),
        function("equal", "whether a = b", a, b, returns="int"),
        function("cmov", "r = a if flag is not 0", Argument("r", kind, "both"), a, flag, is_brief=is_brief),
        function(
            "cswap",
            "exchanges a and b if flag is not 0",
            Argument("a", kind, "both"),
            Argument("b", kind, "both"),
            flag,
            is_brief=is_brief,
        ),
    ]
    if is_prime_field:
        wide = Argument("in", "bytes", length=2 * size)
        functions.insert(
            1, function("from_wide_bytes", f"r = in mod {modulus}, from {2 * size} bytes", r, wide)
        )
        functions.insert(-4, function("is_odd", "whether a, fully reduced, is odd", a, returns="int"))
        functions.append(function("inv_vartime", "r = 1/a, and 0 for 0; its time depends on a", r, a))
    return functions
