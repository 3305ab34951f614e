"""Runs independent jobs on several cores. They are forked, so they see all that was made so far at no cost."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count, islice
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def few_collections() -> Iterator[None]:
    """Most objects of a generation or a proof last to its end, so looking for garbage among them is wasted."""
    before = gc.get_threshold()
    gc.set_threshold(3_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*before)


def results_of(jobs: Iterable[Callable[[], T]], are_long: bool = True) -> Generator[T, None, None]:
    """The results in the jobs' order. A job that fails in its process is run again here, and so raises its error.

    A job is taken from `jobs` only when a core is free for it, so the work of making it overlaps the earlier jobs.
    Unless they `are_long`, they run here one after another, since forking would cost more than it saves.
    """
    cores = _usable_cores() if are_long else 1
    if cores < 2:
        yield from (job() for job in jobs)
        return
    waiting = iter(jobs)
    started: list[Callable[[], T]] = []
    running: dict[Connection, tuple[int, BaseProcess]] = {}
    finished: dict[int, list[T]] = {}  # empty where the process gave nothing
    try:
        for wanted in count():
            while wanted not in finished:
                for job in islice(waiting, cores - len(running)):
                    receiver, process = _start(job)
                    running[receiver] = len(started), process
                    started.append(job)
                if not running:
                    return
                ready = wait(list(running))
                for receiver in [connection for connection in running if connection in ready]:
                    number, process = running.pop(receiver)
                    finished[number] = []
                    with receiver, suppress(EOFError, OSError):
                        finished[number].append(receiver.recv())
                    process.join()
            yield finished[wanted][0] if finished[wanted] else started[wanted]()
    finally:
        for receiver, (_, process) in running.items():
            process.kill()
            process.join()
            receiver.close()


def _usable_cores() -> int:
    """Forking is safe only on Linux, and only from the main thread of a process that may have children."""
    is_free = (
        threading.current_thread() is threading.main_thread() and not multiprocessing.current_process().daemon
    )
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" and is_free else 1


def _start(job: Callable[[], object]) -> tuple[Connection, BaseProcess]:
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def work() -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # the parent says what happened
        gc.freeze()  # scanning the parent's objects would copy every page that they lie in
        with suppress(Exception):
            sender.send(job())

    process = context.Process(target=work, daemon=True)
    with sender:
        process.start()
    return receiver, process
