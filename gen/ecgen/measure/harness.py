"""Builds the C harness and runs candidates in it: their results are compared first, and then they are timed in turns.

A candidate is a compiled loop around the code to be timed. A pass is one run of the harness, as a new process.
"""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ecgen.errors import CheckError, InputError
from ecgen.measure import machine
from ecgen.measure.samples import ProcessSamples, full_burst_rate, read_pass, timings_of
from ecgen.measure.statistics import CONFIDENCE, MIN_PASSES, Estimate, Timing, ratio
from ecgen.progress import Report, silent
from ecgen.resources import resource_folder
from ecgen.toolchain.build import Toolchain

Advance = Callable[[float], None]  # takes the share of the whole job that is done

SOURCES = resource_folder("harness")
DEFAULT_SECONDS = 2.0
_MAX_SECONDS = 600
_PASSES = 20
_MAX_ATTEMPTS = 3  # each of `_PASSES` passes, while a figure is unreliable
_STUCK_SECONDS = 60
_PREPARATION_SHARE = 0.6  # of a progress bar
_FIRST_ATTEMPT_SHARE = 0.9  # of the rest

Step = TypeVar("Step")


@dataclass(frozen=True)
class Candidate:
    """A `struct candidate` in a shared object. `task` is any key: those with equal keys must report equal results."""

    label: str
    shared_object: Path
    symbol: str
    task: Hashable = None
    operations: int = 1  # in one iteration of its loop
    path: str = ""  # of the generated code that it runs; empty for outside code


@dataclass(frozen=True)
class Measurement:
    """The timings of one run of loops, and the conditions that they were taken under."""

    timings: dict[Hashable, Timing]  # by `Candidate`, or by the `CallLoop` that one was built from
    clock: str  # "counter" or "calibration"
    cpu: int
    passes: int
    burst_rate: float  # independent additions per cycle in the samples that count as quiet

    def __getitem__(self, loop: Hashable) -> Timing:
        return self.timings[loop]

    def ratio(self, top: Hashable, bottom: Hashable) -> Estimate:
        return ratio(self[top], self[bottom])

    @property
    def kept(self) -> int:
        return sum(timing.kept for timing in self.timings.values())

    @property
    def dropped(self) -> int:
        return sum(timing.dropped for timing in self.timings.values())

    @property
    def warnings(self) -> list[str]:
        """The reason why some figures are marked as unreliable, if any are."""
        if self.burst_rate < machine.lowest_unshared_rate():
            return [
                f"the core never did more than {self.burst_rate:.1f} additions a cycle, so it was probably "
                "shared throughout, and every figure is unreliable; measure on a quieter machine"
            ]
        if unreliable := sum(not timing.cycles.reliable for timing in self.timings.values()):
            return [
                f"the machine is too noisy: {unreliable} of {len(self.timings)} figures are unreliable, and "
                f"{self.dropped / (self.kept + self.dropped):.0%} of the samples were disturbed; stop other "
                "work or raise --seconds"
            ]
        return []

    def conditions(self) -> dict[str, Any]:
        return {
            "cpu": machine.cpu_name(),
            "pinned_to": self.cpu,
            "clock": self.clock,
            "confidence": CONFIDENCE,
            "passes": self.passes,
            "kept": self.kept,
            "dropped": self.dropped,
            "additions_per_cycle": round(self.burst_rate, 2),
        }


def check_seconds(seconds: float) -> None:
    if not 0 < seconds <= _MAX_SECONDS:
        raise InputError(
            f"--seconds {seconds:g} is out of range: give more than 0 and at most {_MAX_SECONDS}"
        )


class Harness:
    """The built harness, and a scratch folder for candidates."""

    def __init__(self, scratch: Path, report: Report = silent, advance: Advance = silent) -> None:
        machine.require_supported_machine()
        self.scratch, self.report, self.advance = scratch, report, advance
        self.program = scratch / "harness"
        self._prepared = 0.0  # the share of the job that was done before the timing began
        report("Building the harness")
        Toolchain().compile("-rdynamic", "-o", self.program, SOURCES / "main.c", SOURCES / "clock.c", "-ldl")

    def preparing(self, steps: Sequence[Step]) -> Iterator[Step]:
        """Yields the steps that come before the timing, and moves the progress bar after each."""
        for done, step in enumerate(steps, 1):
            yield step
            self._prepared = max(self._prepared, _PREPARATION_SHARE * done / len(steps))
            self.advance(self._prepared)

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def link(self, *arguments: str | Path, toolchain: Toolchain | None = None) -> Path:
        """Makes a shared object of sources, objects and flags. Calls within it are direct, as in a program."""
        target = self.new_folder() / "candidates.so"
        (toolchain or Toolchain()).compile(
            "-shared", "-fPIC", "-Wl,-Bsymbolic", "-I", SOURCES, "-o", target, *arguments
        )
        return target

    def results(self, candidates: Sequence[Candidate]) -> list[bytes]:
        """The bytes that each candidate reports after a few iterations."""
        return [bytes.fromhex(line) for line in self._run(candidates, "results").splitlines()]

    def compare(self, candidates: Sequence[Candidate]) -> None:
        """Refuses candidates that have the same task but report different results."""
        first: dict[Hashable, tuple[Candidate, bytes]] = {}
        for candidate, result in zip(candidates, self.results(candidates), strict=True):
            if candidate.task is None:
                continue
            if not result:
                raise CheckError(f"{candidate.label} reports no result to compare, so nothing was timed")
            other, expected = first.setdefault(candidate.task, (candidate, result))
            if result != expected:
                raise CheckError(
                    f"{candidate.label} and {other.label} compute different results, so nothing was timed"
                )

    def measure(self, candidates: Sequence[Candidate], seconds: float = DEFAULT_SECONDS) -> Measurement:
        """Samples for `seconds`, and up to three times as long while the machine is noisy."""
        check_seconds(seconds)
        self.report("Comparing results")
        self.compare(candidates)
        cpu = min(os.sched_getaffinity(0))  # as a hybrid processor's big cores come first
        operations = [candidate.operations for candidate in candidates]
        deadline = time.monotonic() + _MAX_ATTEMPTS * seconds
        passes: list[ProcessSamples] = []
        while True:
            for _ in range(_PASSES):
                self.report(f"Timing {len(candidates)} loops, pass {len(passes) + 1}")
                output = self._run(candidates, "time", str(cpu), f"{seconds / _PASSES:f}", str(len(passes)))
                passes.append(read_pass(output))
                self.advance(self._prepared + (1 - self._prepared) * _share_after(len(passes)))
                if len(passes) >= MIN_PASSES and time.monotonic() > deadline:
                    break
            figures = timings_of(passes, operations, machine.lowest_unshared_rate())
            timings: dict[Hashable, Timing] = dict(zip(candidates, figures, strict=True))
            clock = "counter" if all(one_pass.clock == "counter" for one_pass in passes) else "calibration"
            measurement = Measurement(timings, clock, cpu, len(passes), full_burst_rate(passes))
            out_of_time = len(passes) >= _MAX_ATTEMPTS * _PASSES or time.monotonic() > deadline
            if out_of_time or not measurement.warnings:
                return measurement

    def _run(self, candidates: Sequence[Candidate], mode: str, *arguments: str) -> str:
        names = [str(name) for loop in candidates for name in (loop.shared_object, loop.symbol)]
        limit = _STUCK_SECONDS + _MAX_SECONDS / _PASSES
        try:
            done = subprocess.run(
                [self.program, mode, *arguments, *names], capture_output=True, text=True, timeout=limit
            )
        except subprocess.TimeoutExpired:
            raise CheckError(f"a candidate did not return within {limit:.0f} s") from None
        except OSError as error:
            raise InputError(
                f"cannot run {self.program}: {error.strerror}; set TMPDIR to a folder that allows programs"
            ) from None
        if done.returncode < 0:
            culprit = candidates[done.stdout.count("\n") :][:1] if mode == "results" else []
            label = culprit[0].label if culprit else "a candidate"
            raise CheckError(f"{label} crashed: {signal.strsignal(-done.returncode)}")
        if done.returncode:
            raise CheckError(f"the harness failed: {done.stderr.strip()}")
        return done.stdout


def _share_after(passes: int) -> float:
    """The share of the timing that is done after so many passes. A little is left for those that noise adds."""
    further = max(0, passes - _PASSES) / ((_MAX_ATTEMPTS - 1) * _PASSES)
    return _FIRST_ATTEMPT_SHARE * min(1, passes / _PASSES) + (1 - _FIRST_ATTEMPT_SHARE) * further


@contextmanager
def open_harness(report: Report = silent, advance: Advance = silent) -> Iterator[Harness]:
    with tempfile.TemporaryDirectory(prefix="ecgen-bench-") as scratch:
        yield Harness(Path(scratch), report, advance)
