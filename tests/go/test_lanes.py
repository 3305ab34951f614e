"""Go's IFMA code, as Go's own linker leaves it, under Bochs. It must agree with the scalar path on this processor."""

import re
import shutil
from pathlib import Path

import pytest

from support import bare_metal
from support.go import go, module, needs_go
from support.libraries import scratch

pytestmark = [needs_go, pytest.mark.cross]

WIDE = "# inputs: a b c d e t[2]\n# outputs: r s[2]\nr := a*b + c*d*e; s := [t[1]*t[2], r*t[1]];"
MAIN = """package main
import lib "example.test/go"
func main() {
    lib.IsScalar = true
    lib.Work()
    for _, result := range lib.Results { for _, x := range result { print(x, " ") } }
}
"""
# Maps the memory in which Go's linker puts a program, and gives it a goroutine whose stack has no limit.
LOADER = """
void *memcpy(void *, const void *, size_t);
static unsigned long goroutine[16], thread[2];
void run(void)
{
    for (unsigned long page = 1; page < 8; page++) ((volatile unsigned long *)0x4000)[page] = page << 21 | 0x83;
    %s
    thread[0] = (unsigned long)goroutine;
    __asm__ volatile("wrmsr" : : "c"(0xc0000100), "a"(&thread[1]), "d"(0) : "memory");
    __asm__ volatile("mov %%0, %%%%r14; pxor %%%%xmm15, %%%%xmm15; call *%%1" : : "b"(goroutine), "a"(%dL) : "memory");
    report((void *)%dL, 7 * 32);
}
"""


def without_adx(text):
    """Bochs 2.7 gets adox wrong, so the x86-64 kernels stand in for those of adx. They may need more room."""

    def edited(function):
        if function.startswith("TEXT ·asm_") and "R14" in function:
            function = re.sub(
                r"(?<= )\d+(?=\(SP\))|(?<=, 0, \$)\d+", lambda x: str(int(x[0]) + 1024), function
            )
        return function if "_adx_" in function.partition("\n")[0] else function.replace("_adx_", "_x64_")

    return "".join(map(edited, re.split(r"(?m)^(?=TEXT )", text)))


def in_c(data):
    return "".join(f"\\{byte:o}" for byte in data)


@pytest.mark.parametrize(
    ("curve", "only", "kernels"),
    [
        ("curve25519", "dh,fe_mul,fe_dot,fe_batch_mul,fe_batch_scale,batch_wide", 4),
        ("p256", "batch_ecdh,point_batch_*,point_mul_scalar,point_mul_base_scalar", 2),
    ],
)
def test_the_ifma_path_agrees_with_the_scalar_one(curve, only, kernels):
    script = scratch() / "wide.mpl"
    script.write_text(WIDE)
    root = module(curve=curve, only=(only,), formulas=(str(script),), batch=True, targets=("ifma,x86-64",))
    shutil.copy(Path(__file__).parent / "lanes" / f"{curve}.go", root / "go")
    (root / "main.go").write_text(MAIN)
    assembly = root / "go" / "kernels_amd64.s"
    assert len(re.findall(r"TEXT ·asm_batch", assembly.read_text())) == kernels
    assert curve != "p256" or "packed_window_homogeneous_mixed_add" in assembly.read_text()
    assembly.write_text(without_adx(assembly.read_text()))
    go(root, "build", "-o", "program")
    native = bytes(map(int, go(root, "run", ".").split()))

    table = [line.split() for line in go(root, "tool", "nm", "-size", "program").splitlines()]
    symbols = {row[3]: (int(row[0], 16), int(row[1])) for row in table if len(row) == 4}
    wanted = re.compile(
        rf"example\.test/go\.|{curve}_|go_constants|runtime\.(memmove|memclrNoHeap|duff)|\$f64"
    )
    data, start = (root / "program").read_bytes(), 0x400000  # the file lies in memory as it is, from there on
    copies = [
        f'memcpy((void *){address}L, "{in_c(data[address - start :][:size])}", {size});'
        for name, (address, size) in symbols.items()
        if wanted.match(name) and address < symbols["runtime.bss"][0]
    ]
    work, results = (symbols[f"example.test/go.{name}"][0] for name in ("Work", "Results"))
    [found] = bare_metal.boot(bare_metal.build(LOADER % ("\n".join(copies), work, results)))
    assert (native[0], found[0]) == (0, 3)  # the paths that ran
    assert found[1:] == native[1:]
