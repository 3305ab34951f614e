"""`ecgen explain`."""

from typing import Annotated, Any

import typer

from ecgen.cli.options import Json, LibraryOptions, Only, takes_library
from ecgen.cli.output import print_json, print_table, warn

_PRODUCT_METHODS = {"rows": "mulx, adcx and adox by rows", "comba": "mulx by columns (Comba)"}
_LOOP_LABELS = {
    "ladder": "Ladder",
    "sums": "Edwards sums",
    "window": "Windows",
    "comb": "Comb",
    "vartime": "Variable time",
}


@takes_library
def explain(
    library: LibraryOptions,
    only: Only = None,
    cpu: Annotated[
        str | None,
        typer.Option("--cpu", metavar="NAME", help="Add llvm-mca's modelled cycles, as for skylake."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show what would be chosen and why. Writes nothing.

    \b
    ecgen explain --prime 2^506-45    limbs, reductions and their costs
    ecgen explain --curve p256        also windows, tables and formulas
    """
    options = library.checked(only=only)
    from ecgen.emit import explain as job
    from ecgen.library.request import read_request

    request = read_request(options)
    warn(*request.warnings)
    explained = job.explain(request)
    if cpu is not None:
        from ecgen.measure.modelled.kernels import modelled_kernels

        explained["modelled"] = modelled_kernels(request, cpu.strip().lower())
    if as_json:
        print_json({"ok": True, **explained})
        return
    print_field(explained["field"])
    if extension := explained.get("extension"):
        print(
            f"\nF_{{p^2}}: i^2 = {extension['i_squared']}, {extension['product']} product with lazy reduction"
        )
    if curve := explained.get("curve"):
        print_curve(curve)
    for name, formula in explained["formulas"].items():
        print_formula(name, formula)
    print_vectors(explained["vectors"])
    print_sizes(explained["sizes"])
    if cpu is not None:
        print_modelled(explained["modelled"])


def print_modelled(modelled: dict[str, Any]) -> None:
    print(
        f"\nCycles per independent call on {modelled['cpu']}, path {modelled['path']}, modelled by llvm-mca:"
    )
    rows = (
        (
            f"  {name}",
            kernel["cycles"],
            kernel.get("plain_cycles", "-"),
            kernel["busiest_port"],
            kernel["port_cycles"],
        )
        for name, kernel in modelled["kernels"].items()
    )
    print_table(rows, ("  Kernel", "Cycles", "Plain layout", "Busiest port", "Its cycles"))


def print_vectors(vectors: dict[str, Any]) -> None:
    rows = []
    for name, loop in vectors["loops"].items():
        for index, (path, verdict) in enumerate(loop["paths"].items()):
            label = "" if index else _LOOP_LABELS.get(name, name.replace("loop", "Script loop "))
            rows.append((label, f"{'' if verdict['used'] else 'not '}on {path}: {verdict['reason']}"))
        if loop["functions"]:
            rows.append(("", f"for {', '.join(loop['functions'])}"))
    if (scans := vectors["scans"])["functions"]:
        rows.append(("Table scans", f"on {', '.join(scans['paths'])}, for {', '.join(scans['functions'])}"))
    rows += vectors["batches"].items()
    if rows:
        print("\nVector paths, which a function takes only where they are faster:")
        print_table((f"  {label}", text) for label, text in rows)


def print_sizes(sizes: dict[str, Any]) -> None:
    print(f"\n{describe_sizes(sizes)}")
    print("Bytes that each function needs on the best scalar path; functions share much of them:")
    rows = ((f"  {name}", size["assembly"], size["tables"]) for name, size in sizes["functions"].items())
    print_table(rows, ("  Function", "Assembly", "Tables"))


def describe_sizes(sizes: dict[str, Any]) -> str:
    paths = ", ".join(f"{size / 1000:.1f} KB for {path}" for path, size in sizes["assembly"].items())
    return f"Assembly: {paths or 'none'}. Tables: {sizes['tables'] / 1000:.1f} KB. Compiled C comes on top."


def _reductions(counts: dict[str, int]) -> str:
    kinds = {"additions": "additions", "subtractions": "subtractions", "other": "other linear steps"}
    parts = (
        f"{counts[f'{key}_reduced']} of {counts[key]} {label}" for key, label in kinds.items() if counts[key]
    )
    return f"reduces after {', '.join(parts) or 'products alone'}"


def print_field(field: dict[str, Any]) -> None:
    form = "Montgomery form, " if field["radix"] != "0x1" else ""
    counts = field["multiplications"]
    print_table(
        [
            ("Prime", f"{field['spelling']} ({field['bits']} bits)"),
            ("Shape", field["shape"]),
            ("Limbs", f"{field['limbs']}, with {field['spare_bits']} spare bits"),
            ("Reduction", f"{field['reduction']}: {field['method']}"),
            ("Bound", f"{form}{field['bound_in_words']}: {field['bound_reason']}"),
            ("Product", f"{_PRODUCT_METHODS[field['product_method']]}; without ADX, mul by columns (Comba)"),
            ("Multiplications", f"{counts['product']} for a product, {counts['square']} for a square"),
            ("Inversion", f"{field['divsteps']} divsteps are proved to suffice"),
            ("Ladder step", _reductions(field["ladder_step"])),
        ]
    )
    print("\nWhy: it is the cheapest reduction that fits. Costs are in simple instructions.")
    rows = ((f"  {offer['reduction']}", offer["multiplications"], offer["cost"]) for offer in field["offers"])
    print_table(rows, ("  Reduction", "Multiplications", "Cost"))


def _endomorphism_rows(found: dict[str, Any]) -> list[tuple[str, str]]:
    bounds = "{dimension}, of magnitude below 2^{subscalar_bits}; odd and below 2^{odd_subscalar_bits} in constant time"
    rho = "rho works on classes of {class_size} points: {bits_lost} bits less, about 2^{rho_bits} steps, used or not"
    rows = [
        ("Endomorphism", f"psi(x, y) = {found['psi']}, with {found['polynomial']} = 0"),
        *(("", f"{name} = {value}") for name, value in found["constants"].items()),
        ("Lambda", f"{found['lambda']}; psi(G) = [lambda]G was checked"),
        *(("" if i else "Reduced basis", f"({', '.join(row)})") for i, row in enumerate(found["basis"])),
        ("Sub-scalars", bounds.format_map(found)),
        ("Security", rho.format_map(found["security"])),
    ]
    if bits := found["security"]["static_dh_bits"]:
        rows.append(("", "Weil descent (Gaudry) does not beat rho over F_{p^2}"))
        rows.append(("", f"static Diffie-Hellman falls to about 2^{bits} queries under one key (Granger)"))
    return rows


def print_curve(curve: dict[str, Any]) -> None:
    warn(*curve["warnings"])
    rows = [("Curve", curve["equation"]), ("Order", f"{curve['order']}, with cofactor {curve['cofactor']}")]
    for name, parts in zip("xy", curve["generator"], strict=True):
        value = parts[0] if len(parts) == 1 else f"[{', '.join(parts)}]"
        rows.append(("Generator" if name == "x" else "", f"{name} = {value}"))
    if "dh" in curve:
        rows.append(("Base point", f"u = {int(curve['dh']['base_u'], 16)}"))
    if window := curve.get("window"):
        method = "{digits} odd digits of {width} bits, and a table of {entries} points"
        if endomorphism := curve.get("endomorphism"):
            rows += _endomorphism_rows(endomorphism)
            method += f", for each of {endomorphism['dimension']} sub-scalars"
        else:
            rows.append(("Endomorphism", "none is used"))
        rows.append(("Variable base", method.format_map(window)))
        method = (
            "fractional wNAF with digits up to {largest_digit}, or {largest_base_digit} for the generator"
        )
        rows.append(("Variable time", method.format_map(curve["naf"])))
    else:
        method = "Montgomery ladder from bit {clamp_top_bit} to bit {clamp_low_bits} of the secret"
        rows.append(("Variable base", method.format_map(curve["dh"])))
    if comb := curve.get("comb"):
        method = (
            "comb of {teeth}x{tables} ({table_bytes} bytes): {additions} additions, {doublings} doublings"
        )
        form = f", on an Edwards form{' of the twist' if comb['on_twist'] else ''}" if "dh" in curve else ""
        rows.append(("Fixed base", method.format_map(comb) + form))
    else:
        rows.append(("Fixed base", "the ladder, since the base point has even order"))
    print()
    print_table(rows)
    print()
    roles = (
        (
            f"  {role}",
            chosen["cost"],
            chosen["formula"] + (", only sampled" if chosen["only_sampled"] else ""),
        )
        for role, chosen in curve["roles"].items()
    )
    print_table(roles, ("  Role", "Cost", "Formula"))


def print_formula(name: str, formula: dict[str, Any]) -> None:
    if "stages" in formula:
        print(f"\n{name}: {formula['cost']}; a routine")
        for loop in formula["loops"]:
            print(f"Its loop at line {loop['line']} has {loop['rounds']} rounds of {loop['cost']}.")
        for number, stage in enumerate(formula["stages"], 1):
            print_formula(name, stage | {"cost": f"stage {number}"})
        return
    paths = ", ".join(
        f"{'fused' if fused else 'calls shared kernels'} on {path}"
        for path, fused in formula["fused"].items()
    )
    print(f"\n{name}: {formula['cost']}; {paths}")
    print(
        f"It {_reductions(formula['reductions'])}. Compiled dependencies: {formula['compiled_dependencies']}."
    )
    print_table(
        (f"  {step['name']}", f"= {step['expression']}", step["result"], "reduced" if step["reduces"] else "")
        for step in formula["steps"]
    )
