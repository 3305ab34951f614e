"""Turns a manifest of format 1 into one of format 2. No other code knows how the releases differ."""

from ecgen.prove.core.manifest import NO_CHECKED_CONSTANTS, NO_DIGESTS, NO_ROUTINES, NO_STACK_PROBES
from ecgen.statements.part import Json

_POINT_COORDINATES = 3
# Format 1 did not say what a byte string means. These are all that had a meaning, by function and argument.
_MEANINGS = {
    ("point_from_bytes", "xy"): "point",
    ("point_decompress", "in"): "compressed_point",
    ("curve_point_decompress", "in"): "compressed_point",
    ("point_from_sec1", "in"): "sec1_point",
    ("point_mul", "k"): "scalar",
    ("point_mul_base", "k"): "scalar",
    ("point_mul_vartime", "k"): "scalar",
    ("point_mul_double_vartime", "k1"): "scalar",
    ("point_mul_double_vartime", "k2"): "scalar",
    ("ecdh", "k"): "scalar",
    ("ecdh", "xy"): "point",
}


def upgrade(document: Json) -> None:
    """Changes the document in place. Releases 0.1.0 and 0.2.0 both wrote format 1."""
    document["lacks"] = [NO_DIGESTS]
    if document["version"] == "0.1.0":
        _add_what_0_2_0_added(document)
        document["lacks"] += [NO_ROUTINES, NO_CHECKED_CONSTANTS, NO_STACK_PROBES]
    else:
        del document["constants"], document["abi"]["probes_pages"]
    document["format_version"] = 2
    document["files"] = dict.fromkeys(document["files"])
    document["words"] = {
        kind: size for kind, size in document["words"].items() if kind not in document["plan"]
    }
    for entry in (*document["formulas"].values(), *document["routines"].values()):
        _drop(entry, "a", "clamp_low_bits", "clamp_top_bit")  # the curve has these
        if "arguments" in entry:
            _drop(entry, "inputs", "outputs")
    if curve := document.get("curve"):
        _upgrade_curve(curve)
    for loops in document["lanes"].values():
        for loop in loops.values():
            loop["kind"] = "four_lanes"
    for symbol, function in document["functions"].items():
        name = symbol.removeprefix(f"{document['name']}_")
        function["vector_paths"] = [
            path for path, loops in document["lanes"].items() if _loop_of(document, name) in loops
        ]
        for argument in function["arguments"]:
            if argument["kind"] == "bytes" and (name, argument["name"]) in _MEANINGS:
                argument["meaning"] = _MEANINGS[name, argument["name"]]


def _drop(part: Json, *members: str) -> None:
    for member in members:
        part.pop(member, None)


def _upgrade_curve(curve: Json) -> None:
    """Format 1 also had the figures that `ecgen explain` works out from these."""
    for name, role in curve["roles"].items():
        sampled = role.get("only_sampled", False)
        curve["roles"][name] = {"formula": role["formula"], "only_sampled": sampled, "is_tied": False}
    _drop(curve.get("window", {}), "entries")
    _drop(curve.get("comb", {}), "table_bytes")


def _loop_of(document: Json, function: str) -> str | None:
    """The key in `lanes` of the vector loop that a function of 0.2.0 ran: the ladder, or the sums of Edwards points."""
    if "curve" not in document:
        return None
    if function in ("dh", "ladder"):
        return "ladder"
    multiplies = "point_mul" in function and "many" not in function
    return "sums" if multiplies or function in ("ecdh", "dh_public") else None


def _add_what_0_2_0_added(document: Json) -> None:
    document |= {"paths": ["adx", "x86-64", "c"], "vector_paths": []}
    document |= {"elements": {}, "words": {}, "routines": {}, "lanes": {}}
    for field in document["plan"].values():
        field["layout"] = "private"
    if curve := document.get("curve"):
        curve["coefficients"] = {}
        if curve["model"] != "montgomery":
            field = document["plan"].get("fe2", document["plan"]["fe"])
            document["words"]["point"] = _POINT_COORDINATES * field["limbs"] * field["degree"]
    for formula in document["formulas"].values():
        if "state_bound" in formula:  # only the ladder's step had a state
            formula["state"] = {"elements": 5, "picks": [[1, 3], [2, 4]]}
    for function in document["functions"].values():
        classes = {document["kernels"][symbol]["class"] for symbol in function["kernels"]}
        function["proved"] = bool(classes) and "safety" not in classes
