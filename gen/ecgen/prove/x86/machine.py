"""x86-64, as the prover's core sees it."""

from ecgen.prove.core.machine import Machine, Path
from ecgen.prove.instances.kernel import InstancePath
from ecgen.prove.lanes.kernel import VectorPath
from ecgen.prove.x86.gas import read_gas
from ecgen.prove.x86.nasm import read_nasm
from ecgen.prove.x86.processor import ADX, X86State
from ecgen.prove.x86.stepper import X86Stepper
from ecgen.prove.x86.vector_unit import AVX2, IFMA
from ecgen.prove.x86.vectors import LimbVectors
from ecgen.prove.x86.wide_vectors import WideVectors

X86 = Machine(
    files={"{}_x86_64.asm": read_nasm, "{}_x86_64.S": read_gas},
    paths={
        "adx": Path([ADX], X86State, X86Stepper),
        "x64": Path([], X86State, X86Stepper),
        "avx2": VectorPath([ADX, AVX2], X86State, X86Stepper, LimbVectors),
        "ifma": InstancePath([ADX, AVX2, IFMA], X86State, X86Stepper, LimbVectors, WideVectors),
    },
)
