"""The stack frame's slots, for spills and buffers."""

from ecgen.machine.code import Memory


class Frame:
    """A slot takes the lowest free words that hold it. A small frame is fast, since it is cleared after each call."""

    def __init__(self, stack_pointer: str) -> None:
        self.base = stack_pointer
        self._taken = bytearray()  # for each word, 1 while it is in use and 0 while it is free

    @property
    def size(self) -> int:
        return 8 * len(self._taken)

    def reserve(self, words: int) -> Memory:
        gap = bytes(words)
        start = (self._taken + gap).find(gap)  # with a gap after the end, the frame grows if it must
        self._taken[start : start + words] = [1] * words
        return Memory(self.base, 8 * start)

    def release(self, slot: Memory, words: int) -> None:
        start = slot.offset // 8
        self._taken[start : start + words] = bytes(words)
