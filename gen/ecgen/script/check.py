"""Verifies a script's `simplify` lines, and those of the scripts that it inlines."""

from ecgen.script.checking.decide import decide
from ecgen.script.checking.explain import explain
from ecgen.script.cost import cost_of
from ecgen.script.model import Script
from ecgen.script.report import CheckReport, Verdict

__all__ = ["CheckReport", "check_script"]


def check_script(script: Script, prime: int | None = None, extension: bool = False) -> CheckReport:
    """Judges mod `prime` if one is given, otherwise over Q. `extension` takes random points from F_{p^2}.

    A failed check is reported, not raised: see `CheckReport.raise_if_failed`. A script that cannot be
    compiled raises InputError.
    """
    cost = cost_of(script.formula(prime))
    decisions = [(part, decide(part, prime, extension)) for part in (*script.included, script) if part.checks]
    failures = [failure for part, d in decisions if d.wrong for failure in explain(part, d, prime)]
    inexact = [] if failures else [decision for _, decision in decisions if not decision.exact]
    verdict: Verdict = "probabilistic" if inexact else "exact"
    if failures or not script.checks:
        verdict = "failed" if failures else "no checks"
    return CheckReport(
        file=script.source.filename,
        name=script.name,
        inputs=tuple(script.inputs),
        outputs=tuple(script.outputs),
        cost=cost,
        verdict=verdict,
        checks=len(script.checks),
        included_checks=sum(len(part.checks) for part in script.included),
        failures=tuple(failures),
        error_bits=min((d.error_bits for d in inexact if d.error_bits is not None), default=None),
        all_cases_tested=all(decision.all_cases_tested for decision in inexact),
    )
