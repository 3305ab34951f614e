"""Libraries whose loops run in packed lanes, under Bochs, against the curves' vectors and a textbook group law."""

import dataclasses

import pytest

from ecgen.curve.catalogue import load_curve
from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedLibrary
from ecgen.prove.group.curve import Group
from ecgen.prove.group.ties import tie
from ecgen.prove.library import ProofError
from support import bare_metal, curves
from support.curve_reference import CURVES, number, parts
from support.curves import VECTORS, Law, curve_file
from support.libraries import generated
from support.proofs import file_proof

ON_POINTS = ("point_mul", "point_from_bytes", "point_to_bytes", "point_identity")
TARGETS = ("ifma", "x86-64")


def exhaustive(*values):
    return pytest.param(*values, marks=pytest.mark.exhaustive)


def library_with(curve, *functions):
    """The exhaustive tests take the whole library, which they share with others."""
    return generated(
        curve=curve, **({} if curves.is_exhaustive_test else {"only": functions, "targets": TARGETS})
    )


def initialiser(data):
    return "(const uint8_t[]){" + ",".join(map(str, data)) + "}"


def run(directory, manifest, declarations, calls):
    name = manifest["name"]
    source = f"""#include "{directory / name}.h"
        void run(void) {{ report({name}_vector_backend(), 4); {declarations} {"".join(calls)} }}"""
    path, *reports = bare_metal.boot(
        bare_metal.build_with_library(source.replace("N_", f"{name}_"), directory, name)
    )
    assert path == b"ifma"
    return reports


def is_packed(manifest, function):
    stated = manifest["functions"][f"{manifest['name']}_{function}"]
    return (
        "ifma" in stated["vector_paths"]
        and stated["proved"]
        and any("_packed_" in x for x in manifest["kernels"])
    )


def point_cases(name):
    """k, P and kP. Over F_p, they include the scalars next to 0 and to the order."""
    p, order = number(CURVES[name]["prime"]), number(CURVES[name]["order"])
    cases = [
        (number(case["k"]), *([part for x in case[key] for part in parts(x, p)] for key in ("P", "kP")))
        for case in VECTORS[name]["mul"]
    ]
    if len(point := cases[0][1]) == 2:
        law = Law.of(name)
        for k in (0, 3, 15, 16, 17, 30, 32, 33):
            product = law.multiply(k, tuple(point))
            cases += [(k, point, product), (-k % order, point, law.negate(product))]
    return cases


def check_products(directory, manifest, cases, functions):
    size, scalar_bytes = (
        manifest["plan"]["fe"]["bytes"],
        -(-int(manifest["curve"]["order"], 0).bit_length() // 8),
    )
    length, calls, expected = size * len(cases[0][1]), [], []

    def encoded(point):
        return b"".join(x.to_bytes(size, "little") for x in point) if point else bytes(length)

    for function in functions:
        for k, point, product in cases:
            load = (
                f"N_point_from_bytes(&p, {initialiser(encoded(point))})"
                if point
                else "(N_point_identity(&p), 0)"
            )
            operand = "" if function == "point_mul_base" else ", &p"
            calls.append(
                f"""(void)!{load}; (void)!N_{function}(&p, {initialiser(k.to_bytes(scalar_bytes, "little"))}{operand});
                (void)!N_point_to_bytes(out, &p); report(out, sizeof out);"""
            )
            expected.append(encoded(product))
    assert run(directory, manifest, f"N_point p; uint8_t out[{length}];", calls) == expected


def every_curve(*models, quick):
    names = [name for name, row in CURVES.items() if row["model"] in models]
    return [name if name in quick else exhaustive(name) for name in names]


@pytest.mark.parametrize("name", every_curve("weierstrass", "edwards", quick=("p256", "ed25519")))
def test_points(name):
    functions = ["point_mul", "point_mul_vartime"]
    directory, manifest = library_with(name, *ON_POINTS, *functions[1:])
    assert is_packed(manifest, "point_mul")
    of_identity = [(5, None, None)] if CURVES[name]["model"] == "weierstrass" else []
    check_products(directory, manifest, point_cases(name) + of_identity, functions)


@pytest.mark.parametrize("name", every_curve("weierstrass", "edwards", quick=()))
def test_combs(name):
    directory, manifest = library_with(name, *ON_POINTS[1:], "point_mul_base")
    assert is_packed(manifest, "point_mul_base")
    generator = [int(part, 0) for x in manifest["curve"]["generator"] for part in x]
    cases = [case for case in point_cases(name) if case[1] == generator]
    assert cases
    check_products(directory, manifest, cases, ["point_mul_base"])


def check_ladders(name, directory, manifest):
    assert is_packed(manifest, "ladder")
    size, order, law = manifest["plan"]["fe"]["bytes"], number(CURVES[name]["order"]), Law.of(name)
    cases = [(number(x["k"]), number(x["P"][0]), number(x["kP"][0])) for x in VECTORS[name]["mul"]]
    point = tuple(map(number, VECTORS[name]["mul"][0]["P"]))
    cases += [(k, point[0], (law.multiply(k, point) or [0])[0]) for k in (0, 3, order - 1, order, order + 1)]
    cases += [(5, 0, 0), (4, 1, 0)]
    calls = [
        f"N_ladder(out, {', '.join(initialiser(x.to_bytes(size, 'little')) for x in case[:2])}); report(out, {size});"
        for case in cases
    ]
    expected = [case[2].to_bytes(size, "little") for case in cases]
    assert run(directory, manifest, f"uint8_t out[{size}];", calls) == expected


@pytest.mark.parametrize("name", every_curve("montgomery", quick=("m-254-mont", "m506")))
def test_ladders(name):
    check_ladders(name, *library_with(name, "ladder"))


@pytest.mark.exhaustive
def test_a_users_own_ladder_step():
    name, a24 = "m-510-mont", load_curve("m-510-mont").equation.a24.parts[0]
    row, p = CURVES[name], number(CURVES[name]["prime"])
    step = f"# outputs: X4 Z4 X5 Z5\n(X4, Z4, X5, Z5) := ladder_textbook(X1, X2, Z2, X3, Z3, {a24 - p});"
    text = "".join(f'{key} = "{row[key]}"\n' for key in ("model", "prime", "A", "order", "cofactor"))
    file = curve_file(text + '[formulas]\nladder_step = "step.mpl"\n', step=step)
    directory, manifest = generated(curve=str(file), only=("ladder",), targets=TARGETS)
    assert manifest["formulas"]["packed_ladder_step"] == manifest["formulas"]["role_ladder_step"]
    check_ladders(name, directory, manifest)


def test_a_weierstrass_curve_with_a_formula_of_its_own_keeps_it():
    row, double = CURVES["p256"], "# outputs: X3 Y3 Z3\n(X3, Y3, Z3) := jac_double(X1, Y1, Z1);"
    text = "".join(f'{key} = "{row[key]}"\n' for key in ("model", "prime", "a", "b", "order", "cofactor"))
    file = curve_file(text + '[formulas]\ndouble = "double.mpl"\n', double=double)
    _, manifest = generated(curve=str(file), only=("point_mul",), targets=TARGETS)
    assert manifest["formulas"]["packed_window_double"] == manifest["formulas"]["role_double"]
    assert not [name for name in manifest["formulas"] if "homogeneous" in name]


@pytest.mark.parametrize("role", ["homogeneous_double", "homogeneous_add", "homogeneous_mixed_add"])
def test_a_changed_sign_breaks_the_tie_to_the_group_law(role):
    manifest = StatedLibrary.read(
        generated(curve="p256", only=(*ON_POINTS, "point_mul_vartime"), targets=TARGETS)[1]
    )
    group, formula = (
        Group.read(manifest.json["curve"], manifest.fields["fe"]),
        manifest.formulas[f"packed_window_{role}"],
    )
    tie(group, role, formula)
    live, subtractions = set(formula.results), []
    for i, (kind, *args) in reversed([*enumerate(map(str.split, formula.operations))]):
        if len(formula.inputs) + i in live and kind != "const":
            live.update(map(int, args))
            subtractions += [i] if kind == "sub" else []
    assert subtractions
    for index in subtractions:
        changed = [x.replace("sub", "add") if i == index else x for i, x in enumerate(formula.operations)]
        with pytest.raises(NotProved, match="group law"):
            tie(group, role, dataclasses.replace(formula, operations=tuple(changed)))


def test_a_sum_that_the_registers_no_longer_hold_is_refused():
    """`leave` clears them, so a second call must not pass, though the sum's memory is as it was."""
    directory, manifest = generated(curve="m-254-mont", only=("ladder",), targets=TARGETS)
    name = manifest["name"]
    lines = (directory / f"{name}_x86_64.asm").read_text().splitlines()
    call = next(i for i, line in enumerate(lines) if f"call {name}_ifma_packed_ladder_leave" in line)
    lines[call + 1 : call + 1] = lines[call - 2 : call + 1]
    with pytest.raises(ProofError, match="registers are not shown to hold"):
        file_proof(manifest, "\n".join(lines) + "\n").prove(f"{name}_ifma_ladder")
