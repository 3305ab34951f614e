"""The result of checking a script, as text and as JSON."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

from ecgen.errors import CheckError
from ecgen.script.cost import Cost

Verdict = Literal["exact", "probabilistic", "no checks", "failed"]


@dataclass(frozen=True)
class Failure:
    location: str  # file:line:column, perhaps in an included script
    expression: str
    outputs: tuple[str, ...]  # the suspects, the likeliest first
    counterexample: Mapping[str, str]
    modulus: str | None  # of the counterexample; None if it holds in the integers
    message: str


@dataclass(frozen=True)
class CheckReport:
    file: str
    name: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    cost: Cost
    verdict: Verdict
    checks: int  # of the script itself
    included_checks: int = 0
    failures: tuple[Failure, ...] = ()
    error_bits: int | None = None  # if probabilistic, a wrong script passes with probability <= 2^-error_bits
    all_cases_tested: bool = True

    @property
    def ok(self) -> bool:
        return not self.failures

    @property
    def summary(self) -> str:
        """The verdict in one line."""
        if self.failures:
            wrong = dict.fromkeys(failure.outputs[0] for failure in self.failures if failure.outputs)
            return "failed" + (f": wrong {', '.join(wrong)}" if wrong else "")
        included = f"{self.included_checks} of included scripts" if self.included_checks else ""
        if not self.checks:
            text = "no checks" + (f" of its own; {included} passed" if included else "")
        else:
            text = f"{self.verdict}: {self.checks} passed" + (f", and {included}" if included else "")
        if self.error_bits is not None:
            bound = f"error probability at most 2^-{self.error_bits}" if self.error_bits else "no error bound"
            text += f"; at random points only, {bound}"
        if not self.all_cases_tested:
            text += "; some special cases of select or `# assume:` were too large or too many to test"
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
            "failures": [asdict(failure) | {"outputs": list(failure.outputs)} for failure in self.failures],
            "cost": str(self.cost),
            "operations": dict(self.cost.counts),
            "contiguous_dependencies": {
                "as_written": self.cost.dependencies_as_written,
                "as_scheduled": self.cost.dependencies_as_scheduled,
            },
        }
