"""AArch64, as the prover's core sees it."""

from ecgen.prove.aarch64.gas import read_gas
from ecgen.prove.aarch64.processor import AArch64State
from ecgen.prove.aarch64.stepper import AArch64Stepper
from ecgen.prove.core.machine import Machine, Path

AARCH64 = Machine(files={"{}_aarch64.S": read_gas}, paths={"aarch64": Path([], AArch64State, AArch64Stepper)})
