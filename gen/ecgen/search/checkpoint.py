"""What a search has settled so far, and the file from which it resumes. rule.py defines a `Rule` and a `Hit`."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

import msgspec

from ecgen.errors import InputError
from ecgen.search.rule import Hit, Rule
from ecgen.writing import write_file

FORMAT = 1
_KIND = "ecgen curve search"

Span = tuple[int, int]  # of coefficients: the first, and one past the last


@dataclass
class Checkpoint:
    """The spans of coefficients that have been searched, and the hits in them. It does not depend on --from or --to."""

    rule: Rule
    searched: list[Span] = field(default_factory=list)
    hits: list[Hit] = field(default_factory=list)

    def record(self, span: Span) -> None:
        merged: list[Span] = []
        for first, stop in sorted([*self.searched, span]):
            if merged and first <= merged[-1][1]:
                merged[-1] = (merged[-1][0], max(merged[-1][1], stop))
            else:
                merged.append((first, stop))
        self.searched = merged

    def least_hit(self, within: Span) -> Hit | None:
        hits = (hit for hit in self.hits if within[0] <= hit.coefficient < within[1])
        return min(hits, key=lambda hit: hit.coefficient, default=None)

    def gaps(self, within: Span, busy: Iterable[Span] = ()) -> Iterator[Span]:
        """The spans below the least known hit that are neither searched nor `busy`, the lowest first."""
        hit = self.least_hit(within)
        position, end = within[0], hit.coefficient if hit else within[1]
        for first, stop in sorted([*self.searched, *busy, (end, end)]):
            if position < min(first, end):
                yield position, min(first, end)
            position = max(position, stop)

    def save(self, path: Path) -> None:
        write_file(path, json.dumps({"kind": _KIND, "format": FORMAT, **asdict(self)}) + "\n")


def load_checkpoint(path: Path, rule: Rule) -> Checkpoint:
    """A missing file gives an empty checkpoint. A file that is not this search's is refused, never overwritten."""
    fix = "move it, or name another file with --checkpoint"
    try:
        content = json.loads(path.read_bytes())
        if content["kind"] != _KIND:
            raise ValueError
        if content["format"] != FORMAT:
            raise InputError(f"{path} has format {content['format']}, and this ecgen reads {FORMAT}; {fix}")
        if differing := [key for key, value in asdict(rule).items() if content["rule"][key] != value]:
            raise InputError(
                f"{path} belongs to a search with another {differing[0].replace('_', ' ')}; {fix}"
            )
        searched = msgspec.convert(content["searched"], list[Span])
        hits = msgspec.convert(content["hits"], list[Hit])
        if not all(first <= stop for first, stop in searched) or not all(_is_true(rule, hit) for hit in hits):
            raise ValueError
        return Checkpoint(rule, searched, hits)
    except FileNotFoundError:
        return Checkpoint(rule)
    except OSError as error:
        raise InputError(f"cannot read the checkpoint {path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, RecursionError, msgspec.ValidationError):
        raise InputError(f"{path} is damaged, or no checkpoint of a search; {fix}") from None


def _is_true(rule: Rule, hit: Hit) -> bool:
    try:
        rule.curve(hit, "curve")
    except InputError:
        return False
    return True


def default_checkpoint_name(rule: Rule, first: int) -> str:
    """A file name for this search. One that starts elsewhere gets another, as the two may run side by side."""
    digest = hashlib.sha256(json.dumps([asdict(rule), first]).encode()).hexdigest()
    return f"ecgen-find-{digest[:10]}.checkpoint"
