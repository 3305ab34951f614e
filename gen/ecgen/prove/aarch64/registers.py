"""The registers during one run, under the rules for calls, returns, the return address and the frame pointer."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from ecgen.prove.core.listing import JumpOperand, NotProved, ParsedInstruction
from ecgen.prove.core.manifest import StatedAbi
from ecgen.prove.core.memory import Descent, Pointer, Untouchable

NAMES = tuple(f"x{number}" for number in range(31) if number != 18)  # x18 belongs to the platform
ARGUMENTS = NAMES[:8]
_CALLEE_SAVED = tuple(f"x{number}" for number in range(19, 30))
_FRAME_POINTER, _LINK = "x29", "x30"
_ON_ENTRY = {name: Untouchable(name) for name in NAMES}
_LEFT_OVER = Untouchable("what a callee left")
# `bl` writes nothing to the stack, so it probes no page. By gcc's convention, a caller has touched the stack at most
# this many bytes above its stack pointer.
_UNTOUCHED = 1024

T = TypeVar("T")


class Stack(Protocol):
    top: int
    descent: Descent

    def move_top(self, top: int) -> None: ...


@dataclass(frozen=True)
class _Signed(Untouchable):
    """The return address, signed with this stack pointer."""

    top: int


def callee_of(instruction: ParsedInstruction) -> str | None:
    if instruction.mnemonic not in ("bl", "blr"):
        return None
    match instruction.mnemonic, instruction.operands:
        case "bl", (JumpOperand(name),):
            return name
    raise NotProved("a call must name a function of this file")


class Registers(Generic[T]):
    """A register that has not been written holds what the caller left, which may only be saved and restored."""

    def __init__(
        self, passed: Sequence[T], zero: T, abi: StatedAbi, stack: Stack, load: Callable[[Pointer], object]
    ) -> None:
        self.zero, self.abi, self.stack, self.load = zero, abi, stack, load
        self.held: dict[str, T | Untouchable | Pointer] = {**_ON_ENTRY}
        self.held.update(zip(ARGUMENTS, passed, strict=False))
        stack.descent.lowest_touched = _UNTOUCHED

    def get(self, name: str) -> T | Untouchable | Pointer:
        if name in self.held:
            return self.held[name]
        return Pointer(None, self.stack.top) if name == "sp" else self.zero

    def put(self, name: str, content: T | Untouchable | Pointer) -> None:
        if name in self.abi.reserved:
            raise NotProved(f"it changes the reserved register {name}")
        if name in self.held:
            self.held[name] = content
        elif name == "sp":
            if not isinstance(content, Pointer) or content.argument:
                raise NotProved("sp leaves the stack")
            if content.offset % 16:
                raise NotProved("sp is not aligned to 16 bytes")
            self.stack.move_top(content.offset)

    def hint(self, mnemonic: str) -> None:
        """Follows pointer authentication: `paciasp` signs the return address, and `autiasp` must undo that."""
        plain, signed = Untouchable(_LINK), _Signed(_LINK, self.stack.top)
        if mnemonic in ("paciasp", "autiasp"):
            before, after = (plain, signed) if mnemonic == "paciasp" else (signed, plain)
            if self.held[_LINK] != before:
                raise NotProved(f"`{mnemonic}` does not find the return address as it needs it")
            self.put(_LINK, after)

    def check_frame_pointer(self) -> None:
        """x29 is always the caller's, or points to where the caller's is saved, under the return address."""
        record = self.held[_FRAME_POINTER]
        if not self.abi.keep_frame_pointer or record == Untouchable(_FRAME_POINTER):
            return
        if isinstance(record, Pointer) and not record.argument:
            callers, link = self.load(record), self.load(Pointer(None, record.offset + 8))
            if (
                callers == Untouchable(_FRAME_POINTER)
                and isinstance(link, Untouchable)
                and link.name == _LINK
            ):
                return
        raise NotProved("x29 is no longer the frame pointer")

    def _kept(self, is_exported: bool) -> Collection[str]:
        if is_exported:
            return _CALLEE_SAVED
        reserved = [name for name in self.abi.reserved if name in NAMES]
        return [*reserved, _FRAME_POINTER] if self.abi.keep_frame_pointer else reserved

    def after_call(self, is_exported: bool) -> None:
        if self.stack.descent.lowest_touched - self.stack.top > _UNTOUCHED:
            raise NotProved(
                "it calls far below the stack that it has touched, so a callee could jump a guard page"
            )
        if _LINK in self.abi.reserved:
            raise NotProved(f"a call changes the reserved register {_LINK}")
        self.held.update(dict.fromkeys(self.held.keys() - self._kept(is_exported), _LEFT_OVER))

    def check_return(self, ret: ParsedInstruction, is_exported: bool) -> None:
        if ret.operands not in ((), (_LINK,)):
            raise NotProved(f"it does not return through {_LINK}")
        if self.stack.top:
            raise NotProved("sp is not as it was at the call")
        for name in (*self._kept(is_exported), _LINK):
            if self.held[name] != Untouchable(name):
                raise NotProved(f"{name} is not as it was at the call")
