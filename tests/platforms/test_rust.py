"""The crate that `--bindings rust` writes."""

import random
import re
import shutil
import tomllib

import pytest

from ecgen.version import VERSION
from support.libraries import Elements, edge_value, generated, scratch
from support.programs import copy_of, run
from support.rust import cargo, require_target

SUMS = ("fe_add,fe_sub,fe_neg",)
PRIMES = ("2^255-19", "p256", "bn254", "secp256k1", "2^127-1", "2^64-59", "2^448-2^224-1", "2^506-45")
BRANCHES = {  # a conditional move counts, as LLVM turns some into branches inside loops
    "x86_64-unknown-linux-gnu": r"j(?!mp)\w+|cmov\w+|callq?",
    "aarch64-unknown-linux-gnu": r"b\.\w+|cbn?z|tbn?z|bl",
}


def awkward_scripts():
    folder = scratch()
    for name in ("match", "match_", "2isog", "Point", "sys"):
        (folder / f"{name}.mpl").write_text(
            "# inputs: X x self type Fe\nXout := X*x + self; xout := type*Fe;"
        )
    return tuple(map(str, sorted(folder.iterdir())))


@pytest.mark.cross
@pytest.mark.parametrize(
    ("options", "tests"),
    [
        ({"name": "test", "prime": "2^61-1", "formulas": awkward_scripts}, 2),
        ({"name": "Gls", "curve": "ted1271gls", "targets": ("adx,x86-64",)}, 7),
        ({"name": "x25519", "curve": "curve25519", "targets": ("adx,x86-64",)}, 4),
        ({"curve": "curve25519", "only": ("dh",), "bindings": "rust,go,fiat", "targets": ("x86-64",)}, 1),
    ],
    ids=["formulas", "points", "ladder", "beside fiat"],
)
def test_the_crate_passes_its_tests_and_clippy(options, tests):
    formulas = ("jac_add", *options["formulas"]()) if "formulas" in options else ()
    crate = copy_of(**{"bindings": "rust"} | options | {"formulas": formulas})
    assert f"ok. {tests} passed" in cargo("test", cwd=crate)
    cargo("clippy", "--all-targets", "--", "-D", "warnings", cwd=crate)


@pytest.mark.cross
def test_the_crate_refuses_the_c_of_another_library():
    crate, other = (
        copy_of(prime=x, only=SUMS, targets=("c",), bindings="rust") for x in ("2^61-1", "2^127-1")
    )
    shutil.copy(other / "lib.rs", crate)
    with pytest.raises(AssertionError, match=r"lib\.rs belongs to another library"):
        cargo("check", cwd=crate)


def test_the_crate_has_what_a_registry_asks_for():
    directory, _ = generated(prime="2^61-1", only=SUMS, targets=("c",), bindings="rust")
    package = tomllib.loads((directory / "Cargo.toml").read_text())["package"]
    assert (package["license"], package["version"]) == ("MIT-0", VERSION)
    assert "2^61-1" in package["description"]


@pytest.mark.cross
@pytest.mark.parametrize("prime", PRIMES)
def test_inlined_sums_are_right_at_the_bounds_of_their_limbs(prime):
    directory, manifest = generated(prime=prime, only=SUMS, targets=("c",), bindings="rust")
    field, rng, source = Elements(manifest), random.Random(prime), scratch() / "sums.rs"
    module = re.search(r"^mod inlined \{.*?^\}", (directory / "lib.rs").read_text(), re.M | re.S)[0]
    pairs = [[edge_value(rng, field.bound, field.prime) for _ in "ab"] for _ in range(500)]
    table = [[list(field.holding([value])) for value in pair] for pair in pairs]
    source.write_text(f"""{module}
        fn main() {{
            let mut r = [[0; {field.limbs}]; 3];
            for [a, b] in std::hint::black_box({table}) {{
                inlined::fe_add(&mut r[0], &a, &b);
                inlined::fe_sub(&mut r[1], &a, &b);
                inlined::fe_neg(&mut r[2], &a);
                println!("{{:?}}", r.as_flattened());
            }}
        }}""")
    run("rustc", "--edition=2021", "-O", "-o", source.with_suffix(""), source)
    for (a, b), line in zip(pairs, run(source.with_suffix("")).splitlines(), strict=True):
        words = list(map(int, re.findall(r"\d+", line)))
        for index, wanted in enumerate((a + b, a - b, -a)):
            found = sum(word << 64 * i for i, word in enumerate(words[index * field.limbs :][: field.limbs]))
            assert found <= field.bound and (found - wanted) % field.prime == 0


@pytest.mark.cross
@pytest.mark.parametrize("target", BRANCHES)
@pytest.mark.parametrize("prime", PRIMES)
def test_inlined_sums_do_not_branch(prime, target):
    require_target(target)
    directory, _ = generated(prime=prime, only=SUMS, targets=("c",), bindings="rust")
    probes = {"add": "*a + *b", "sub": "*a - *b", "neg": "-*a", "mixed": "a + a - Fe::ONE - b + Fe::ZERO"}
    probes["leak"] = "if a.0[0] == 0 { a.to_bytes(); *a } else { *b }"
    source = scratch() / "lib.rs"
    source.write_text(
        (directory / "lib.rs").read_text()
        + "".join(
            f"#[no_mangle] pub fn probe_{x}(a: &Fe, b: &Fe) -> Fe {{ {y} }}\n" for x, y in probes.items()
        )
    )
    for level in "13s":
        options = (
            "--edition=2021",
            "--crate-type=lib",
            "--emit=asm",
            "--cap-lints=allow",
            f"-Copt-level={level}",
        )
        listing = run("rustc", *options, "--target", target, "-o", "-", source, cwd=source.parent)
        bodies = dict(re.findall(r"^probe_(\w+):\n(.*?)^\.Lfunc_end", listing, re.M | re.S))
        assert bodies.keys() == probes.keys()
        assert [name for name in probes if re.search(rf"^\t({BRANCHES[target]})\t", bodies[name], re.M)] == [
            "leak"
        ]
