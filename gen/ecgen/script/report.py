"""The result of checking a script, as text and as JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from ecgen.errors import CheckError
from ecgen.script.cost import FormulaCost, LoopCost

Verdict = Literal["exact", "probabilistic", "sampled", "no checks", "failed"]


def either(names: Sequence[str]) -> str:
    return " or ".join(filter(None, (", ".join(names[:-1]), names[-1])))


@dataclass(frozen=True)
class Failure:
    location: str  # file:line:column, perhaps in an included script
    expression: str
    outputs: tuple[str, ...]  # the suspects
    counterexample: Mapping[str, str]
    modulus: str | None  # of the counterexample; None if it holds in the integers
    message: str


@dataclass(frozen=True)
class CheckReport:
    file: str
    name: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    cost: FormulaCost
    verdict: Verdict
    checks: int  # of the script itself
    included_checks: int = 0
    failures: tuple[Failure, ...] = ()
    error_bits: int | None = None  # if probabilistic, a wrong script passes with probability <= 2^-error_bits
    all_cases_tested: bool = True
    is_only_sampled: bool = False  # whether some check, perhaps of an included script, has no error bound
    used_defines: frozenset[str] = frozenset()
    loops: tuple[LoopCost, ...] = ()
    group_law: str | None = None  # that some of the checks come from
    group_law_assumes: tuple[str, ...] = ()  # of the inputs, besides that they are points
    warnings: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.failures

    @property
    def summary(self) -> str:
        """The verdict in one line."""
        if self.failures:
            certain = {failure.outputs[0] for failure in self.failures if len(failure.outputs) == 1}
            blamed = (
                f.outputs for f in self.failures if len(f.outputs) == 1 or certain.isdisjoint(f.outputs)
            )
            wrong = dict.fromkeys(either(suspects) for suspects in blamed if suspects)
            separator = ", " if len(wrong) == len(certain) else "; "
            return "failed" + (f": wrong {separator.join(wrong)}" if wrong else "")
        included = f"{self.included_checks} of included scripts" if self.included_checks else ""
        outcome = "held where tried" if self.is_only_sampled else "passed"
        if not self.checks:
            text = "no checks" + (f" of its own; {included} {outcome}" if included else "")
        else:
            text = f"{self.verdict}: {self.checks} {outcome}" + (f", and {included}" if included else "")
        if self.is_only_sampled:
            text += "; no error bound, so a fault at rare inputs may remain"
        elif self.error_bits is not None:
            text += f"; at random points only, error probability at most 2^-{self.error_bits}"
        if not self.all_cases_tested:
            text += "; some special cases of select or of the assumptions were too large or too many to test"
        return text

    def raise_if_failed(self) -> None:
        if self.failures:
            raise CheckError("\n".join(failure.message for failure in self.failures))

    def to_json(self) -> dict[str, Any]:
        return {
            "file": self.file,
            "name": self.name,
            "ok": self.ok,
            "inputs": list(self.inputs),
            "outputs": list(self.outputs),
            "verdict": self.verdict,
            "checks": self.checks,
            "included_checks": self.included_checks,
            "error_bound": None if self.error_bits is None else f"2^-{self.error_bits}",
            "all_cases_tested": self.all_cases_tested,
            "group_law": self.group_law,
            "warnings": list(self.warnings),
            "loops": [asdict(loop) for loop in self.loops],
            "failures": [asdict(failure) | {"outputs": list(failure.outputs)} for failure in self.failures],
            "cost": str(self.cost),
            "operations": dict(self.cost.counts),
        }
