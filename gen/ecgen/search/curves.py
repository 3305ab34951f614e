"""`ecgen find curve`: from a rule and bounds to a curve file."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ecgen.curve.parameters import Curve
from ecgen.curve.writer import check_writable, format_curve, write_curve
from ecgen.errors import CheckError, EcgenError, InputError
from ecgen.field.shape import shape_of
from ecgen.progress import silent
from ecgen.search.checkpoint import Span, default_checkpoint_name, load_checkpoint
from ecgen.search.rule import Hit, Rule
from ecgen.search.walk import CoefficientWalk, WalkProgress
from ecgen.search.workers import core_count, dask_workers, local_workers


@dataclass(frozen=True)
class Search:
    rule: Rule
    first: int = 1
    last: int | None = None
    out: Path | None = None
    force: bool = False
    checkpoint: Path | None = None
    workers: int | None = None
    scheduler: str | None = None

    @property
    def bounds(self) -> Span:
        stop = self.rule.prime if self.last is None else min(self.rule.prime, self.last + 1)
        if not 0 <= self.first < self.rule.prime:
            raise InputError("--from must be from 0 to p-1; the search itself tries the sign of b")
        if stop <= self.first:
            raise InputError(f"--to {self.last} lies below --from {self.first}")
        return max(1, self.first), stop

    @property
    def checkpoint_path(self) -> Path:
        folder = self.out.parent if self.out else Path()
        return self.checkpoint or folder / default_checkpoint_name(self.rule, self.bounds[0])

    @property
    def command(self) -> str:
        """The options that decide the answer."""
        rule = self.rule
        words = [f"ecgen find curve --prime '{shape_of(rule.prime).spelling}' --model {rule.model}"]
        if rule.extension_degree == 2:
            words.append("--ext 2")
        if rule.any_trace:
            words.append("--any-trace")
        if self.first > 1:
            words.append(f"--from {self.first}")
        return " ".join(words)


@dataclass(frozen=True)
class FoundCurve:
    curve: Curve
    hit: Hit
    text: str  # the curve file
    effort: WalkProgress


def find_curve(search: Search, report: Callable[[WalkProgress], None] = silent) -> FoundCurve:
    """Resumes from the checkpoint, if there is one, and leaves the answer in it."""
    effort = _walk(search, report)
    rule, path = search.rule, search.checkpoint_path
    if effort.best is None:
        walked = f"no {rule.symbol} from {search.bounds[0]} to {search.bounds[1] - 1} gives such a curve"
        if search.bounds[1] < rule.prime:
            raise CheckError(f"{walked}; with a higher --to, the search goes on from {path}")
        discard_default_checkpoint(search)
        raise CheckError(f"{walked}; try another prime or model")
    curve = rule.curve(effort.best, search.out.stem if search.out else "curve")
    comments = [f"Found by: {search.command}"]
    if search.out:
        write_curve(curve, search.out, comments, search.force)
    return FoundCurve(curve, rule.signed(effort.best), format_curve(curve, comments), effort)


def _walk(search: Search, report: Callable[[WalkProgress], None]) -> WalkProgress:
    bounds, path = search.bounds, search.checkpoint_path
    if search.scheduler and search.workers:
        raise InputError("--workers is for this machine; with --scheduler, the cluster decides")
    if search.out:
        check_writable(search.out, search.force)
        if search.out.resolve() == path.resolve():
            raise InputError("--out and --checkpoint name the same file")
    checkpoint = load_checkpoint(path, search.rule)
    pool = (
        dask_workers(search.scheduler) if search.scheduler else local_workers(search.workers or core_count())
    )
    with pool as workers:
        try:
            checkpoint.save(path)
        except InputError as error:
            raise InputError(f"{error}; name another place with --checkpoint") from None
        try:
            return CoefficientWalk(checkpoint, path, bounds, workers).run(report)
        except EcgenError as error:
            raise type(error)(f"{error}; the same command resumes from {path}") from None


def discard_default_checkpoint(search: Search) -> None:
    if search.checkpoint is None:
        search.checkpoint_path.unlink(missing_ok=True)
