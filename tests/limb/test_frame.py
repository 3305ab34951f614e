"""The stack frame reuses freed words, and never gives out a word that is in use."""

import random

from ecgen.machine.frame import Frame


def test_freed_neighbours_hold_a_larger_slot():
    frame = Frame("rsp")
    first, second, _ = (frame.reserve(6) for _ in range(3))
    frame.release(first, 6)
    frame.release(second, 6)
    assert (frame.reserve(12).offset, frame.size) == (0, 8 * 18)


def test_the_frame_grows_only_by_what_its_free_end_lacks():
    frame = Frame("rsp")
    frame.reserve(4)
    frame.release(frame.reserve(4), 4)
    assert (frame.reserve(6).offset, frame.size) == (8 * 4, 8 * 10)


def test_slots_in_use_lie_apart_and_inside_the_frame():
    rng, frame, in_use = random.Random(1), Frame("rsp"), []
    for _ in range(500):
        if in_use and rng.random() < 0.45:
            frame.release(*in_use.pop(rng.randrange(len(in_use))))
        else:
            words = rng.choice([1, 2, 4, 6, 12])
            in_use.append((frame.reserve(words), words))
        offsets = [slot.offset + 8 * index for slot, words in in_use for index in range(words)]
        assert len(set(offsets)) == len(offsets)
        assert all(0 <= offset < frame.size for offset in offsets)
