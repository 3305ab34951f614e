"""The section of a Montgomery curve: its key exchange."""

from ecgen.compile.definitions import RoutineDefinition
from ecgen.curve.spelling import spell_integer
from ecgen.field.plan import FieldType
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.model import Section
from ecgen.library.curves.description import spell_equation
from ecgen.library.curves.design import CurveDesign
from ecgen.library.curves.functions import ladder_functions
from ecgen.library.curves.ladder_routines import add_ladder_routines
from ecgen.library.curves.lanes import sums_in_lanes
from ecgen.library.curves.routines import add_formulas, add_public_key_routines
from ecgen.library.curves.sizes import coordinate_bytes
from ecgen.routine.programs.ladder import public_key_by_ladder


def ladder_section(kernels: KernelSet, design: CurveDesign, field: FieldType) -> Section:
    curve, public_key, dh = design.curve, design.public_key, design.curve.dh
    assert dh
    add_formulas(kernels, field, curve.equation, design.formulas.values())
    add_ladder_routines(kernels, design, field)
    table = None
    if public_key:
        add_formulas(kernels, field, public_key.comb.equation, design.comb_formulas.values())
        clamp = (dh.clamp_low_bits, dh.clamp_top_bit)
        lanes = sums_in_lanes(kernels, public_key.comb.equation, design.comb_formulas, field)
        table = add_public_key_routines(kernels, public_key, field, clamp, lanes)
    else:  # The base point has even order, so an Edwards form could meet exceptions. The ladder meets none.
        routine = public_key_by_ladder(dh.base_u.to_bytes(coordinate_bytes(curve), "little"))
        kernels.add(RoutineDefinition("dh_public", routine, field, is_whole=kernels.proves("dh")))
    variables = {
        "curve": curve,
        "equation": spell_equation(curve.equation),
        "order": spell_integer(curve.order),
        "dh": dh,
        "comb_table": table,  # for public keys; without one, they take the ladder
    }
    return Section("Diffie-Hellman", field.name, tuple(ladder_functions(curve)), "ladder", variables)
