"""WebAssembly, linked by plain clang with no C library, and run under node."""

import json

import pytest

from support.curves import VECTORS
from support.programs import STRICT, run, unproved_copy_of

pytestmark = pytest.mark.cross
CALLER = """
const module = new WebAssembly.Module(require("fs").readFileSync("n.wasm"));
const library = new WebAssembly.Instance(module).exports;
const [name, size, calls] = JSON.parse(process.argv[1]);
const start = library.memory.grow(1) * 65536, memory = Buffer.from(library.memory.buffer);
const results = calls.map(([scalar, point]) => {
    memory.write(scalar, start + 256, "hex");
    memory.write(point, start + 512, "hex");
    library[name](start, start + 256, start + 512);
    return memory.toString("hex", start, start + size);
});
console.log(JSON.stringify({ imports: WebAssembly.Module.imports(module), results }));
"""


def little(*numbers):
    return "".join(int(str(number), 0).to_bytes(32, "little").hex() for number in numbers)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize(
    ("curve", "function", "coordinates"), [("curve25519", "ladder", 1), ("p256", "ecdh", 2)]
)
def test_known_products(curve, function, coordinates, level):
    library, cases = (
        unproved_copy_of(curve=curve, targets=("c",)),
        [case for case in VECTORS[curve]["mul"] if case["kP"]],
    )
    link = ("-nostdlib", "-Wl,--no-entry,--export-all", "-o", "n.wasm")
    run("clang", "--target=wasm32", *STRICT, level, *link, "n.c", *library.glob("*.S"), cwd=library)
    calls = [(little(case["k"]), little(*case["P"][:coordinates])) for case in cases]
    said = run("node", "-e", CALLER, json.dumps([f"n_{function}", 32 * coordinates, calls]), cwd=library)
    products = [little(*case["kP"][:coordinates]) for case in cases]
    assert products and json.loads(said) == {"imports": [], "results": products}
