"""Hands pieces of the coefficient range to workers, lowest first, until the least coefficient that works is certain."""

import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from pathlib import Path

from ecgen.errors import EcgenError, MissingToolError
from ecgen.search.checkpoint import Checkpoint, Span
from ecgen.search.rule import Hit
from ecgen.search.workers import Answer, Workers

# A kill costs each worker about this much work, and starting gp costs under 1% of it.
_PIECE_SECONDS = 3.0
_FIRST_PIECE = 16
_ATTEMPTS = 3


@dataclass(frozen=True)
class WalkProgress:
    frontier: int  # every coefficient below it is settled
    tested: int  # in this run
    seconds: float
    workers: int
    best: Hit | None

    @property
    def rate(self) -> float:
        return self.tested / self.seconds if self.seconds else 0.0


class CoefficientWalk:
    def __init__(self, checkpoint: Checkpoint, path: Path, bounds: Span, workers: Workers) -> None:
        self._checkpoint, self._path, self._bounds, self._workers = checkpoint, path, bounds, workers
        self._rule = checkpoint.rule
        self._running: dict[Future[Answer], Span] = {}
        self._failures: Counter[int] = Counter()
        self._tested = 0
        self._busy_seconds = 0.0

    def run(self, report: Callable[[WalkProgress], None]) -> WalkProgress:
        started, workers = time.monotonic(), 0
        while gap := next(self._checkpoint.gaps(self._bounds), None):
            workers = self._workers.count()
            report(self._progress(gap[0], started, workers))
            self._hand_out(max(1, workers * self._workers.backlog))
            done, _ = wait(self._running, timeout=1, return_when=FIRST_COMPLETED)
            for future in done:
                self._collect(future)
            if done:
                self._checkpoint.save(self._path)
        best = self._checkpoint.least_hit(self._bounds)
        return self._progress(best.coefficient if best else self._bounds[1], started, workers)

    def _progress(self, frontier: int, started: float, workers: int) -> WalkProgress:
        best = self._checkpoint.least_hit(self._bounds)
        return WalkProgress(frontier, self._tested, time.monotonic() - started, workers, best)

    def _hand_out(self, pieces: int) -> None:
        while len(self._running) < pieces:
            gap = next(self._checkpoint.gaps(self._bounds, self._running.values()), None)
            if gap is None:
                return
            span = (gap[0], min(gap[1], gap[0] + self._piece_size() * self._rule.step))
            self._running[self._workers.submit(*self._rule.gp_call(*span))] = span

    def _piece_size(self) -> int:
        """The candidates in the next piece. Most fail at once and a few take seconds, so the size grows only slowly."""
        if not self._tested:
            return _FIRST_PIECE
        return max(1, min(self._tested, int(_PIECE_SECONDS * self._tested / self._busy_seconds)))

    def _collect(self, future: Future[Answer]) -> None:
        """Records a finished piece. One that failed is not recorded, so it is handed out again."""
        first, stop = self._running.pop(future)
        try:
            found, seconds = future.result()
        except MissingToolError as error:
            raise MissingToolError(f"on a worker, {error}") from None
        except Exception as error:  # a cluster passes on whatever befell its worker
            self._failures[first] += 1
            if self._failures[first] < _ATTEMPTS:
                return
            cause = str(error) or type(error).__name__
            raise EcgenError(f"the piece from {first} failed {_ATTEMPTS} times: {cause}") from None
        if found:
            hit = Hit(*found)
            stop = hit.coefficient + 1
            if self._rule.accepts(hit):
                self._checkpoint.hits.append(hit)
        self._checkpoint.record((first, stop))
        self._tested += len(self._rule.candidates(first, stop))
        self._busy_seconds += seconds
