"""Compiles a generated directory into a folder of the caller's, leaving the directory as it is."""

import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ecgen.errors import CheckError, InputError, excerpt
from ecgen.targets.registry import BY_NAME
from ecgen.tools import require_tool


@dataclass(frozen=True)
class Toolchain:
    """How to build. The `compiler` defaults to $CC or cc. Without a `path`, the library picks one as it runs."""

    compiler: str | None = None
    flags: tuple[str, ...] = ("-O2",)
    assembler: Literal["gas", "nasm"] = "gas"
    path: str | None = None

    def compile(self, *arguments: str | Path) -> None:
        """Runs the compiler with the toolchain's flags and these arguments."""
        command = self.compiler or os.environ.get("CC") or "cc"
        try:
            program, *own_flags = shlex.split(command) or ["cc"]
        except ValueError as error:
            source = "the compiler" if self.compiler else "$CC"
            raise InputError(f"cannot read {source} {excerpt(command)}: {str(error).lower()}") from None
        compiler = require_tool(program, "clang" if "clang" in program else "gcc")
        forced = [f"-D{BY_NAME[self.path].forcing_macro}"] if self.path else []
        try:
            run_tool([compiler, *own_flags, *self.flags, *forced, *arguments])
        except CheckError as error:
            # The compiler runs the assembler and the linker, and quotes the name of one that it cannot find.
            for helper in re.findall(r"""['"‘](as|ld)['"’]""", str(error)):
                require_tool(helper, "binutils")
            raise


def run_tool(command: Sequence[str | Path]) -> str:
    """Returns standard output; a failure carries the end of what the tool said."""
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise CheckError(f"{Path(command[0]).name} failed:\n{(done.stderr or done.stdout).strip()[-4000:]}")
    return done.stdout


def assemble_kernels(directory: Path, name: str, scratch: Path, toolchain: Toolchain) -> Path:
    target = scratch.resolve() / f"{name}_{toolchain.assembler}.o"
    source = directory.resolve() / f"{name}_x86_64"
    if toolchain.assembler == "nasm":
        run_tool([require_tool("nasm", "nasm"), "-f", "elf64", "-o", target, f"{source}.asm"])
    else:
        toolchain.compile("-c", "-o", target, f"{source}.S")
    return target


def compile_objects(directory: Path, name: str, scratch: Path, toolchain: Toolchain) -> list[Path]:
    target = scratch.resolve() / f"{name}.o"
    objects = [target, assemble_kernels(directory, name, scratch, toolchain)]
    source = directory.resolve() / f"{name}_aarch64.S"
    if source.is_file():  # 0.1.0 wrote none
        objects.append(scratch.resolve() / f"{name}_aarch64.o")
        toolchain.compile("-c", "-o", objects[-1], source)
    # A stored directory of 0.2.0 takes its AArch64 assembly only with this macro. Later ones ignore it.
    toolchain.compile("-DECGEN_WITH_AARCH64", "-fPIC", "-c", "-o", target, directory.resolve() / f"{name}.c")
    return objects
