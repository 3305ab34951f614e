"""The rules of System V for calls, returns and the frame pointer."""

from collections.abc import Collection, Mapping

from ecgen.prove.core.listing import JumpOperand, NotProved, ParsedInstruction
from ecgen.prove.core.manifest import StatedAbi
from ecgen.prove.core.memory import Pointer, Untouchable
from ecgen.prove.x86.registers import CALLEE_SAVED


def kept_by(abi: StatedAbi, is_exported: bool) -> Collection[str]:
    """The registers that a function leaves as they were."""
    asked = (*abi.reserved, "rbp") if abi.keep_frame_pointer else abi.reserved
    return [name for name in CALLEE_SAVED if is_exported or name in asked]


def callee_of(instruction: ParsedInstruction) -> str | None:
    if instruction.mnemonic != "call":
        return None
    match instruction.operands:
        case (JumpOperand(name),):
            return name
    raise NotProved("a call must name a function of this file")


def check_call_alignment(top: int) -> None:
    if top % 16 != 8:
        raise NotProved("the stack is not aligned for a call")


def check_frame_pointer(rbp: object, under_return_address: object) -> None:
    """rbp is always the caller's, or points to where the caller's is saved, under the return address."""
    callers = Untouchable("rbp")
    if rbp != callers and (rbp != Pointer(None, -8) or under_return_address != callers):
        raise NotProved("rbp is no longer the frame pointer")


def check_return(
    ret: ParsedInstruction, top: int, registers: Mapping[str, object], kept: Collection[str]
) -> None:
    if top or ret.operands:
        raise NotProved("rsp is not as it was at the call")
    for name in kept:
        if registers.get(name) != Untouchable(name):
            raise NotProved(f"{name} is not as it was at the call")
