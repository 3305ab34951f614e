"""Checks what an experiment is asked, and runs it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ecgen.errors import InputError
from ecgen.field.primes import read_prime
from ecgen.formula.choices import Choices
from ecgen.library.options import Options
from ecgen.library.scripts import check_scripts
from ecgen.measure import machine
from ecgen.measure.experiments import branches, curves, merging, paths, product, raw, reduction, schedule
from ecgen.measure.experiments.results import Findings
from ecgen.measure.experiments.setting import Setting
from ecgen.measure.harness import Advance, Report, check_seconds, open_harness, silent
from ecgen.routine.stages import needs_routine
from ecgen.script.load import parse_defines

_ON_A_PRIME: dict[str, Callable[[Setting], Findings]] = {
    "raw": raw.run,
    "reduction": reduction.run,
    "branches": branches.run,
    "product": product.run,
    "merging": merging.run,
}
_DEFAULT_ORDERS, _MOST_ORDERS = 20, 1000


@dataclass(frozen=True)
class Experiment:
    kind: str
    prime: str | None = None
    limbs: int | None = None
    seconds: float = 3.0
    curves: tuple[str, ...] = ()
    # The rest is for `schedule`.
    formulas: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    orders: int | None = None
    seed: int | None = None
    choices: Choices = field(default_factory=Choices)
    ext: int = 1

    def __post_init__(self) -> None:
        check_seconds(self.seconds)
        if self.ext not in (1, 2):
            raise InputError(f"--ext {self.ext} is not available: use 2 for F_{{p^2}}")
        if self.ext == 2 and self.kind == "branches":
            raise InputError(
                "`branches` takes no --ext: a sum in F_{p^2} is two of those that it times in F_p"
            )
        if self.ext == 2 and (self.kind == "curves" or self.curves):
            raise InputError("a curve has its own field, so leave out --ext")
        if self.kind == "paths":
            self._check_paths()
        else:
            self._check_others()

    def _check_paths(self) -> None:
        if (len(self.curves), len(self.formulas), self.prime is None) not in ((1, 0, True), (0, 1, False)):
            raise InputError(
                "`paths` takes one curve, or --prime and one --formula: ecgen experiment paths m506"
            )
        if (self.orders, self.seed, self.choices) != (None, None, Choices()):
            raise InputError("--orders, --seed and --fuse are for `ecgen experiment schedule`")

    def _check_others(self) -> None:
        if self.kind == "curves" and (self.prime is not None or self.limbs is not None):
            raise InputError(
                "`curves` takes curves, not --prime or --limbs: ecgen experiment curves m506 p256"
            )
        if self.kind != "curves" and self.curves:
            raise InputError(
                f"`{self.kind}` takes a prime, not curves: ecgen experiment {self.kind} --prime p256"
            )
        if self.kind != "curves" and self.prime is None:
            raise InputError(f"say which prime, as in `ecgen experiment {self.kind} --prime 2^256-189`")
        numbers = (self.orders, self.seed) != (None, None)
        if self.kind != "schedule" and (
            self.formulas or self.defines or numbers or self.choices != Choices()
        ):
            raise InputError(
                "--formula, --define, --orders, --seed and --fuse are for `ecgen experiment schedule`"
            )
        if self.kind == "schedule" and not self.formulas:
            raise InputError("say which script to order, as in `--formula jac_double` or `--formula dbl.mpl`")
        if not 0 <= (self.orders or 0) <= _MOST_ORDERS:
            raise InputError(f"--orders {self.orders} is out of range: give 0 to {_MOST_ORDERS}")
        if (self.seed or 0) < 0:
            raise InputError(f"--seed {self.seed} is negative: give 0 or more")


def run_experiment(asked: Experiment, report: Report = silent, advance: Advance = silent) -> Findings:
    with open_harness(report, advance) as harness:
        if asked.kind == "paths":
            options = Options(
                asked.prime,
                limbs=asked.limbs,
                ext=asked.ext,
                formulas=asked.formulas,
                defines=asked.defines,
                curve=next(iter(asked.curves), None),
            )
            findings = paths.run(harness, options, asked.seconds)
        elif asked.prime is None:
            findings = curves.run(harness, asked.curves, asked.seconds)
        else:
            findings = _on_a_prime(
                asked, Setting(harness, read_prime(asked.prime), asked.limbs, asked.seconds, asked.ext)
            )
    if machine.has_adx():
        return findings
    return replace(
        findings, notes=["This CPU lacks ADX or BMI2, so the x86-64 path was timed.", *findings.notes]
    )


def _on_a_prime(asked: Experiment, setting: Setting) -> Findings:
    if asked.kind != "schedule":
        return _ON_A_PRIME[asked.kind](setting)
    setting.harness.report("Checking the scripts")
    scripts = check_scripts(asked.formulas, parse_defines(list(asked.defines)), setting.prime, setting.degree)
    for checked in scripts:
        # This refuses lists and functions, with their line.
        if needs_routine(checked.script.formula(setting.prime)):
            raise InputError(
                f"{checked.file_name} has a long loop, so it is no single kernel; give one round as a script"
            )
    count = _DEFAULT_ORDERS if asked.orders is None else asked.orders
    return schedule.run(setting, scripts, count, 1 if asked.seed is None else asked.seed, asked.choices)
