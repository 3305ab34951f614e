"""Where the pieces of a search run: on this machine's cores, or on a Dask cluster."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from ecgen.errors import EcgenError, InputError, MissingToolError
from ecgen.search.pari import Gp

_CONNECT_SECONDS = 10
_Result = TypeVar("_Result")

Answer = tuple[list[int], float]  # gp's value, and the seconds it took


@dataclass(frozen=True)
class Workers:
    submit: Callable[[str, str], Future[Answer]]  # takes a gp expression and its definitions
    count: Callable[[], int]  # asked again and again: a cluster grows and shrinks
    backlog: int = 1  # pieces to hand out per worker


def timed_evaluation(expression: str, definitions: str, gp: Gp | None = None) -> Answer:
    started = time.monotonic()
    return (gp or Gp()).evaluate(expression, definitions), time.monotonic() - started


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def local_workers(count: int) -> Iterator[Workers]:
    """Workers on this machine. Threads suffice, as each only waits for its own gp."""
    gp = Gp()
    with ThreadPoolExecutor(count) as pool:
        try:
            yield Workers(lambda *call: pool.submit(timed_evaluation, call[0], call[1], gp), lambda: count)
        finally:
            gp.stop()


@contextmanager
def dask_workers(address: str) -> Iterator[Workers]:
    """Workers on a Dask cluster, whose scheduler runs a lost worker's pieces again by itself."""
    try:
        from distributed import Client
        from distributed.comm import resolve_address
    except ImportError:
        raise MissingToolError("--scheduler needs Dask: pip install distributed") from None
    # Dask logs a lost connection as tracebacks, besides raising the error that is reported below.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        resolve_address(address)  # a Client that fails on a malformed address then hangs while closing
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        fix = "give the address that `dask scheduler` prints, such as tcp://HOST:8786"
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}; {fix}") from None

    def connected(action: Callable[[], _Result]) -> _Result:
        try:
            return action()
        except Exception as error:  # Dask has no one class for a lost connection
            raise EcgenError(f"lost the Dask scheduler at {address}: {error}") from None

    with client:
        pool = client.get_executor(pure=False)
        yield Workers(
            lambda *call: connected(lambda: pool.submit(timed_evaluation, *call)),
            lambda: connected(lambda: sum(client.nthreads().values())),
            backlog=2,  # hides the network's latency
        )
