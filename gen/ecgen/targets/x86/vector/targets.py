"""The two vector paths, with models of their speed. targets/core/vectors.py explains the units."""

from dataclasses import replace

from ecgen.field.plan import FieldPlan
from ecgen.lanes.digits.form import DigitForm
from ecgen.lanes.ir import Code
from ecgen.lanes.limbs import Unfit
from ecgen.lanes.scheduling import Pipes
from ecgen.lanes.shape import VectorShape
from ecgen.lanes.short.signed import SignedForm
from ecgen.lanes.short.unsigned import UnsignedForm
from ecgen.targets.core.vectors import InstanceUnit, PackedUnit, Speed, VectorTarget, VectorUnit
from ecgen.targets.x86.scalar import ADX
from ecgen.targets.x86.vector.processor import Avx2, Ifma, PackedIfma, WideIfma

_PRODUCTS = (Code.ADD_LOW_PRODUCT, Code.ADD_HIGH_PRODUCT, Code.UNSIGNED_PRODUCT)
_SHIFTS = (Code.LEFT, Code.LEFT_EACH, Code.RIGHT, Code.RIGHT_SIGNED)
_PERMUTATIONS = (Code.PERMUTE_LANES, Code.PERMUTE_TWO)
_UPPER_REGISTERS = 16  # registers 16 to 31, which only AVX-512 code can name
_FEWEST_PAIRED_LIMBS = 7  # for an element to lie over two lanes; with fewer, moves between them cost too much

# With the latencies of AMD's Zen 5.
_PIPES = Pipes(
    count=4,
    latencies=dict.fromkeys(Code, 2) | dict.fromkeys(_PRODUCTS, 4) | dict.fromkeys(_PERMUTATIONS, 5),
    kinds=dict.fromkeys(_PRODUCTS, "multiplier")
    | dict.fromkeys((*_SHIFTS, Code.FUNNEL, *_PERMUTATIONS), "shifter"),
    window=400,
    urgency=8,
    registers=29,
)
_ZEN_5 = Speed(4, _PRODUCTS, scarce_per_cycle=2)
_AVX2_ON_ZEN_4 = Speed(3.5, cycles_per_pass=26)


def _paired(plan: FieldPlan, shape: VectorShape, input_bound: int) -> UnsignedForm:
    if UnsignedForm.fewest_limbs(plan) < _FEWEST_PAIRED_LIMBS:
        raise Unfit("the prime is too short")
    return UnsignedForm.of(plan, shape, input_bound, is_paired=True)


class _X86VectorTarget(VectorTarget):
    scalar = ADX
    processor = ADX.processor  # of routines
    brings = (ADX.name,)


class _Avx2Target(_X86VectorTarget):
    name = tag = "avx2"
    forcing_macro = "ECGEN_FORCE_AVX2"
    cpu_flags = ADX.cpu_flags | {"avx2"}
    packed = (PackedUnit(Avx2(), None, [SignedForm.of], _AVX2_ON_ZEN_4, _AVX2_ON_ZEN_4),)
    packed_prefix = "packed32"
    scans = VectorUnit(Avx2(), None)


class _IfmaTarget(_X86VectorTarget):
    name = tag = "ifma"
    forcing_macro = "ECGEN_FORCE_IFMA"
    cpu_flags = _Avx2Target.cpu_flags | {"avx512f", "avx512vl", "avx512ifma", "avx512_vbmi2"}
    # A batch has other inputs to work on while it waits, so the scheduler need not hurry any operation.
    instances = InstanceUnit(WideIfma(), replace(_PIPES, urgency=0, registers=28), operations_per_cycle=1.8)
    # Intel's cores, the slowest, run three operations of 256 bits in a cycle, or two of 512.
    packed = (
        PackedUnit(
            Ifma(),
            _PIPES,
            [UnsignedForm.of, DigitForm.of],
            Speed(3, (*_PRODUCTS, *_SHIFTS), scarce_per_cycle=2),
            _ZEN_5,
            _UPPER_REGISTERS,
        ),
        PackedUnit(
            PackedIfma(),
            _PIPES,
            [_paired, UnsignedForm.of, DigitForm.of],
            Speed(2, (*_PRODUCTS, *_SHIFTS)),
            _ZEN_5,
            _UPPER_REGISTERS,
        ),
    )
    packed_prefix = "packed"


AVX2, IFMA = _Avx2Target(), _IfmaTarget()
