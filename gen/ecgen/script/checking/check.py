"""Verifies a script's `simplify` lines, and those of the scripts that it inlines."""

from collections.abc import Mapping
from dataclasses import replace

from ecgen.formula.graph import Constant
from ecgen.script.checking.outcomes import outcomes
from ecgen.script.cost import cost_of, loop_costs
from ecgen.script.group_law import GroupLaw, group_law
from ecgen.script.model import Script
from ecgen.script.report import CheckReport, Verdict


def check_as_read(script: Script, defines: Mapping[str, Constant]) -> CheckReport:
    """Runs a script's own checks and any of its group law, in the field that it was read for. Generation does too."""
    prime, degree = script.setting.prime, script.setting.degree
    remarks: list[str] = []
    law = group_law(script, defines, remarks.append)
    if prime and degree == 1:
        script.require_base_field()
    report = check_script(script, prime, degree == 2, law)
    return replace(report, warnings=tuple(remarks))


def check_script(
    script: Script, prime: int | None = None, extension: bool = False, law: GroupLaw | None = None
) -> CheckReport:
    """Judges mod `prime` if one is given, otherwise over Q. `extension` takes random points from F_{p^2}.

    A failed check is reported, not raised: see `CheckReport.raise_if_failed`. A script that cannot be
    compiled raises InputError.
    """
    formula = script.unrolled(prime)
    own = [script, law.script] if law else [script]
    checks = sum(len(part.checks) for part in own)
    found = [outcome for part in (*script.included, *own) for outcome in outcomes(part, prime, extension)]
    failures = [failure for outcome in found for failure in outcome.failures]
    inexact = [] if failures else [decision for decision, _ in found if not decision.exact]
    has_bound = all(decision.has_bound for decision in inexact)
    verdict: Verdict = "exact" if not inexact else "probabilistic" if has_bound else "sampled"
    if failures or not checks:
        verdict = "failed" if failures else "no checks"
    return CheckReport(
        file=script.source.filename,
        name=script.name,
        inputs=tuple(map(str, script.ports[1])),
        outputs=tuple(map(str, script.ports[0])),
        cost=cost_of(formula),
        loops=tuple(dict.fromkeys(loop_costs(formula))),
        verdict=verdict,
        checks=checks,
        included_checks=sum(len(part.checks) for part in script.included),
        failures=tuple(failures),
        error_bits=min((decision.error_bits or 0 for decision in inexact), default=None)
        if has_bound
        else None,
        is_only_sampled=not has_bound,
        all_cases_tested=all(decision.all_cases_tested for decision in inexact),
        used_defines=(law.script if law else script).used_defines,
        group_law=law.title if law else None,
        group_law_assumes=law.assumed if law else (),
    )
