"""Gives each kernel and routine of a curve its specification, and each call in a trace its contract."""

import functools
import json
import re
from dataclasses import replace
from functools import partial

from ecgen.prove.core.listing import NotProved
from ecgen.prove.core.manifest import StatedField, StatedFormula, StatedLibrary
from ecgen.prove.core.specification import Specification, conditional_move, of_formula
from ecgen.prove.core.trace import Trace, TracedCall
from ecgen.prove.group import steps
from ecgen.prove.group.contracts import CurveContracts, refusing_decoder, value_of
from ecgen.prove.group.curve import Group, group_of
from ecgen.prove.group.elements import element_contracts
from ecgen.prove.group.endomorphism import conjugates
from ecgen.prove.group.forms import CACHED, EXTENDED, HOMOGENEOUS
from ecgen.prove.group.interpreter import CallContract, check_contract
from ecgen.prove.group.kernels import CurveKernel, curve_kernels, entry_forms
from ecgen.prove.group.kinds import IntegerKind, Multiplier
from ecgen.prove.group.lengths import by_length
from ecgen.prove.group.points import PointFacts
from ecgen.prove.group.roles import CO_Z_ADD, CO_Z_DOUBLE, EDWARDS, HOMOGENEOUS_ROLES, PSI, WEIERSTRASS
from ecgen.prove.group.ties import tie
from ecgen.prove.packed.specification import Packed


def of_curve(manifest: StatedLibrary, _path: str, operation: str) -> Specification | None:
    group = group_of(manifest)
    return _CurveSpecifier(manifest, group).specification(operation) if group else None


@functools.lru_cache(maxsize=4)
def _operations(
    group: Group, stated_text: str, scalars: StatedField | None
) -> tuple[dict[str, CallContract], dict[str, CurveKernel]]:
    """The curve's routines and its small kernels, by name."""
    stated = json.loads(stated_text)
    return CurveContracts(group, stated, scalars).by_name, dict(curve_kernels(group, stated))


class _CurveSpecifier:
    def __init__(self, manifest: StatedLibrary, group: Group) -> None:
        self.manifest, self.stated, self.group = manifest, manifest.json["curve"], group
        self.field_name = "fe2" if group.field.degree == 2 else "fe"
        self.routines, self.kernels = _operations(
            self.group, json.dumps(self.stated), manifest.fields.get("scalar")
        )
        self.roles = EDWARDS if self.group.is_edwards else WEIERSTRASS

    def specification(self, operation: str) -> Specification | None:
        field = self.group.field
        if operation in self.manifest.formulas and (role := self.role_of(operation)):
            if self.stated["roles"].get(role, {}).get("is_tied"):
                tie(self.group, role, self.formula(operation), False)  # checks it against the group law
            return of_formula(field, self.formula(operation))
        if self.manifest.has_script(operation):
            return None
        if operation == "point_cmov":
            return conditional_move(field.limbs, swap=False, parts=3 * field.degree)
        if operation in self.kernels:
            return self.kernels[operation].specification
        if operation == "point_from_sec1" and not self.group.is_edwards:
            forms = (self.routines[name] for name in ("point_decompress", "fe_shared_from_long_sec1"))
            refusal = self.routine(operation, refusing_decoder(self.routines["point_decompress"]))
            return by_length([self.routine(operation, form) for form in forms], refusal)
        return self.routine(operation, self.routines[operation]) if operation in self.routines else None

    def routine(self, name: str, contract: CallContract) -> Specification:
        follows, label = partial(self.check, name, contract), "untied" if self.assumed_by(name) else ""
        return Specification(contract.arguments, self.group.field.prime, follows=follows, label=label)

    def role_of(self, operation: str) -> str | None:
        """A Montgomery curve's own doubling is that of its ladder, and has no role in its comb."""
        role = operation.removeprefix("role_")
        roles = {*self.roles, PSI} if self.group.is_edwards else {*self.roles, PSI, CO_Z_DOUBLE, CO_Z_ADD}
        is_the_ladders = self.stated["model"] == "montgomery" and role == "double"
        return role if role != operation and role in roles and not is_the_ladders else None

    def formula(self, operation: str) -> StatedFormula:
        formula = self.manifest.formulas.get(operation)
        if formula is None or formula.field != self.field_name:
            raise NotProved(f"the manifest has no formula for {operation} in the curve's field")
        return formula

    def assumed_by(self, routine: str) -> set[str]:
        """The roles (see roles.py) whose formulas are a user's, and that this routine's proof takes on trust."""
        return set(self.manifest.json["routines"].get(routine, {}).get("assumes", ()))

    def check(self, routine: str, contract: CallContract, trace: Trace) -> None:
        assumed, contracts = self.assumed_by(routine), {}

        def contract_of(call: TracedCall) -> CallContract:
            if (key := id(call.specification)) not in contracts:
                contracts[key] = self.contract(call, assumed)
            return contracts[key]

        check_contract(trace, contract, partial(PointFacts, self.group), contract_of)

    def contract(self, call: TracedCall, assumed: set[str]) -> CallContract:
        """A script is called `the script NAME` in a trace, so it cannot pass for any other operation."""
        group, name = self.group, call.operation
        field, _, operation = name.partition("_")
        if name in self.routines:
            if not self.assumed_by(name) <= assumed:
                raise NotProved("its proof assumes more than this routine's may")
            return self.routines[name]
        if name in self.kernels:
            return self.kernels[name].contract
        if isinstance(call.specification, Packed):
            return self.packed_contract(call.specification)
        if name.startswith("the script "):
            return self.formula_contract(name.removeprefix("the script "), assumed)
        if name == "scalar_export" and call.specification.prime == group.order:
            stored = IntegerKind(call.specification.arguments[1])
            return CallContract({"r": Multiplier(group.order)}, {"a": stored}, lambda _, a: [value_of(a)])
        scan = re.fullmatch(r"shared_scan_(\d+)x(\d+)", operation)
        if field == self.field_name and scan and (form := entry_forms(group).get(int(scan[2]))):
            return steps.scan_contract(group, form, int(scan[1]))
        if field == self.field_name and operation in element_contracts(group.field):
            return element_contracts(group.field)[operation]
        raise NotProved("nothing says what it does to points")

    def packed_contract(self, callee: Packed) -> CallContract:
        """The contract of a kernel in packed lanes. If it has a formula, its `step` is that formula's role."""
        group, (result, first, *_) = self.group, callee.arguments
        if callee.field != group.field:
            raise NotProved("it works in another field")
        if callee.action == "move":
            return steps.move_contract(group, result.parts // group.field.degree)
        role, entry = callee.step, CACHED if group.is_edwards else HOMOGENEOUS
        if callee.action == "negate":
            return steps.negation_contract(group, entry)
        if callee.action == "scan":
            return steps.scan_contract(group, entry, first.parts // result.parts)
        roles = EDWARDS if group.is_edwards else WEIERSTRASS | HOMOGENEOUS_ROLES
        if callee.action != "formula" or not callee.formula or role not in roles:
            raise NotProved("it fills no role of the curve")
        promise = roles[role]
        if group.is_edwards:  # the lanes hold T too, which a doubling ignores
            promise = replace(promise, operands=(EXTENDED, *promise.operands[1:]))
        return steps.role_contract(group, promise, partial(tie, group, role, callee.formula))

    def formula_contract(self, operation: str, assumed: set[str]) -> CallContract:
        group, formula = self.group, self.formula(operation)
        role = self.role_of(operation)
        if role is None:
            raise NotProved("it fills no role of the curve")

        def tie_unless_assumed(is_twisted: bool) -> None:
            if role not in assumed:
                tie(group, role, formula, is_twisted)

        if role == PSI:
            return steps.psi_contract(group, conjugates(formula), tie_unless_assumed)
        if role == CO_Z_DOUBLE:
            return steps.co_z_double_contract(group, tie_unless_assumed)
        if role == CO_Z_ADD:
            return steps.co_z_add_contract(group, tie_unless_assumed)
        return steps.role_contract(group, self.roles[role], tie_unless_assumed)
