"""The inner loop of inversion: Bernstein and Yang's divsteps, in the variant that starts at delta = 1/2.

With zeta = -(delta + 1/2), one step is

    g odd, zeta < 0:   zeta, f, g = -zeta - 2, g, (g - f) / 2
    g odd, otherwise:  zeta, f, g =  zeta - 1, f, (g + f) / 2
    g even:            zeta, f, g =  zeta - 1, f,  g      / 2

The caller packs the transition matrix into the high bits of f and g, so the same steps update it.
"""

from ecgen.limb.builder import ALL_ONES, Builder
from ecgen.limb.ir import Kernel, Parameter, Place, Style
from ecgen.limb.schedule import schedule

STEPS_PER_CALL = 20  # three fields of 21 bits fill a word
BATCH_BITS = 3 * STEPS_PER_CALL


def steps_needed(bits: int) -> int:
    """For 0 <= g <= f <= 2^bits, g is 0 after this many steps.

    This is DIVSTEP_ENDTOEND_BITS_SIMPLE, proved in HOL Light's Divstep library: 9437 bits + 1 <= 4096 n.
    """
    return -(-(9437 * bits + 1) // 4096)


def divsteps(name: str, style: Style) -> Kernel:
    state = Parameter("state", 3, "both")
    build = Builder(style, 0)
    zeta, f, g = (build.word("copy", build.load(Place(state, i))) for i in range(3))
    for step in range(STEPS_PER_CALL):
        build.note(f"step {step + 1}")
        # Every candidate is made first, so that only selections wait for the parity of g.
        difference, _ = build.with_carry("sub", g, f, 0)
        total, _ = build.with_carry("add", g, f, 0)
        is_negative = build.word("shr", zeta, 63)
        if_odd = build.word("select", build.compare("test", is_negative, is_negative), total, difference)
        mirrored, _ = build.with_carry("sub", ALL_ONES - 1, zeta, 0)
        lowered, _ = build.with_carry("add", zeta, ALL_ONES, 0)
        doubled_g = build.word("select", build.compare("test", g, 1), g, if_odd)
        swaps = build.compare("test", g, is_negative)
        f = build.word("select", swaps, f, g)
        zeta = build.word("select", swaps, lowered, mirrored)
        g = build.word("sar", doubled_g, 1)
    for index, word in enumerate((zeta, f, g)):
        build.store(Place(state, index), word)
    return Kernel(name, (state,), schedule(build.ops), f"{STEPS_PER_CALL} divsteps on state = (zeta, f, g)")
