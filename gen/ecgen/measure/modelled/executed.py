"""Counts the instructions of one scalar multiplication, under qemu."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ecgen.errors import CheckError
from ecgen.measure.harness import SOURCES
from ecgen.measure.peers.builds import ADAPTERS
from ecgen.measure.peers.curve_loops import first_answer, loop_arguments
from ecgen.measure.peers.rows import CurveWork
from ecgen.toolchain.build import Toolchain, run_tool
from ecgen.tools import require_tool

# Each instruction is then a line of the trace. The second name is that of qemu 8.1 and later.
_SINGLE_STEPS = {"QEMU_SINGLESTEP": "1", "QEMU_ONE_INSN_PER_TB": "1"}


def cross_toolchain() -> Toolchain:
    return Toolchain(require_tool("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu libc6-dev-arm64-cross"))


def require_emulator() -> str:
    return require_tool("qemu-aarch64", "qemu-user")


def executed_instructions(work: CurveWork, adapter: str, sources: Sequence[str | Path], folder: Path) -> int:
    """Counts one multiplication as two runs less one, which cancels the set-up. Its result is checked first."""
    program = folder / "counted"
    arguments = loop_arguments(work, ADAPTERS / adapter, folder)
    cross_toolchain().compile(
        "-static", "-I", SOURCES, "-o", program, ADAPTERS / "counted_main.c", *arguments, *sources
    )
    if run_tool([require_emulator(), program]).strip() != first_answer(work).hex():
        raise CheckError(f"the code behind {adapter} and Python's integers compute different results")
    return _traced(program, 2) - _traced(program, 1)


def _traced(program: Path, runs: int) -> int:
    command = [require_emulator(), "-d", "exec,nochain", str(program), str(runs)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=os.environ | _SINGLE_STEPS) as process:
        assert process.stderr
        count = sum(line.startswith(b"Trace") for line in process.stderr)
    if process.returncode:
        raise CheckError(f"qemu-aarch64 ended with status {process.returncode}")
    return count
