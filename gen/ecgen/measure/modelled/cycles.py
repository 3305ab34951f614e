"""The cycles that llvm-mca's models of cores give for a function without branches."""

import functools
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ecgen.errors import CheckError, InputError, excerpt
from ecgen.toolchain.build import run_tool
from ecgen.tools import require_tool

CORES = ("N1", "V1", "V2")
# The model repeats the function. Without these, one that overwrites a pointer seems to wait for its last run.
FRESH_ARGUMENTS = ("mov x0, #0", "mov x1, #0", "mov x2, #0")
_RUNS = 100
_PACKAGE = "llvm-19"  # another version has other models


def require_model() -> str:
    return require_tool("llvm-mca-19", _PACKAGE)


def instructions_of(object_file: Path, symbol: str) -> list[str]:
    """The function's instructions without its return, which the model cannot follow."""
    objdump = require_tool("llvm-objdump-19", _PACKAGE)
    flags = ("--no-show-raw-insn", "--no-leading-addr", f"--disassemble-symbols={symbol}")
    lines = re.findall(r"(?m)^ +\t(.+)", run_tool([objdump, *flags, object_file]))
    if "ret" not in lines:
        raise CheckError(f"{object_file.name} has no function {symbol}")
    return lines[: lines.index("ret")]


@dataclass(frozen=True)
class Modelled:
    cycles: float  # of one of many independent runs, so a throughput
    port: str  # the busiest
    port_cycles: float


def _run_model(text: str, triple: str, cpu: str, *flags: str) -> subprocess.CompletedProcess[str]:
    command = [require_model(), f"-mtriple={triple}", f"-mcpu={cpu}", *flags]
    return subprocess.run(command, input=text, capture_output=True, text=True)


@functools.cache
def triple_of(cpu: str) -> str:
    for triple in ("x86_64", "aarch64"):
        done = _run_model("nop", triple, cpu)
        if "Total Cycles" in done.stdout and "not a recognized" not in done.stderr and cpu:
            return triple
    raise InputError(
        f"llvm-mca has no model of {excerpt(cpu)}: try skylake, icelake-server, alderlake, znver3 or neoverse-v2"
    )


def model(instructions: Sequence[str], triple: str, cpu: str) -> Modelled:
    views = ("-all-views=0", "-summary-view", "-resource-pressure")
    done = _run_model("\n".join(instructions), triple, cpu, f"-iterations={_RUNS}", *views)
    total = re.search(r"Total Cycles: +(\d+)", done.stdout)
    pressures = re.search(r"pressure per iteration:\n.*\n(.*)", done.stdout)
    if done.returncode or not total or not pressures:
        raise CheckError(f"llvm-mca failed:\n{done.stderr.strip()[-4000:]}")
    ports = re.findall(r"(?m)^\[[\d.]+\] *- (\S+)$", done.stdout)
    loads = [0.0 if text == "-" else float(text) for text in pressures[1].split()]
    load, port = max(zip(loads, ports, strict=True))
    return Modelled(int(total[1]) / _RUNS, port, load)
