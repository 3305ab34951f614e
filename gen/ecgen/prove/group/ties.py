"""*Ties* a formula to the group law: shows that it keeps the promise of its role (roles.py), for every operand."""

import functools

from ecgen.prove.core.cases import ProofCase, in_every_case
from ecgen.prove.core.listing import at_line
from ecgen.prove.core.manifest import StatedFormula
from ecgen.prove.group.curve import Group
from ecgen.prove.group.edwards import tie_edwards
from ecgen.prove.group.endomorphism import tie_psi
from ecgen.prove.group.evaluation import Operands
from ecgen.prove.group.roles import PSI
from ecgen.prove.group.weierstrass import tie_weierstrass


@functools.lru_cache(maxsize=256)
def tie(group: Group, role: str, formula: StatedFormula, is_twisted: bool = False) -> None:
    """Raises `NotProved` unless the formula keeps the promise of its role.

    With `is_twisted`, it must also work on points that share a Z; see `weierstrass.py`.
    """

    def check(case: ProofCase) -> None:
        operands = Operands(group, case)
        if role == PSI:
            tie_psi(operands, formula)
        elif group.is_edwards:
            tie_edwards(operands, role, formula)
        else:
            tie_weierstrass(operands, role, formula, is_twisted)

    with at_line(0, f"the formula for {role}: "):
        in_every_case(check)
