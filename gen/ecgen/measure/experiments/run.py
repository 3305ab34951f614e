"""Checks what an experiment is asked, and runs it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ecgen.errors import InputError
from ecgen.formula.choices import Choices
from ecgen.library.options import Options
from ecgen.library.request import read_request
from ecgen.measure import machine
from ecgen.measure.experiments import branches, curves, merging, paths, product, raw, reduction, schedule
from ecgen.measure.experiments.results import Findings
from ecgen.measure.experiments.setup import Setup
from ecgen.measure.harness import Advance, check_seconds, open_harness
from ecgen.progress import Report, silent
from ecgen.targets.registry import BY_NAME

_ON_A_PRIME: dict[str, Callable[[Setup], Findings]] = {
    "raw": raw.run,
    "reduction": reduction.run,
    "branches": branches.run,
    "product": product.run,
    "merging": merging.run,
}
_DEFAULT_ORDERS, _MOST_ORDERS = 20, 1000


@dataclass(frozen=True)
class Experiment:
    """The options of `ecgen experiment`, checked to fit its `kind`."""

    kind: str
    prime: str | None = None
    limbs: int | None = None
    seconds: float = 3.0
    curves: tuple[str, ...] = ()
    formulas: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    orders: int | None = None
    seed: int | None = None
    choices: Choices = field(default_factory=Choices)
    ext: int = 1
    path: str | None = None
    window: int | None = None
    comb: str | None = None
    tuning: str | None = None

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
        if self.kind != "curves" and (self.window, self.comb, self.tuning) != (None, None, None):
            raise InputError("--window, --comb and --tuning are for `ecgen experiment curves`")
        if self.path and self.kind not in ("curves", "schedule"):
            raise InputError("--path is for `ecgen experiment curves` and `ecgen experiment schedule`")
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
    machine.require_path(asked.path)
    with open_harness(report, advance) as harness:
        if asked.kind == "curves":
            methods = {"window": asked.window, "comb": asked.comb, "tuning": asked.tuning}
            return curves.run(harness, asked.curves, asked.seconds, asked.path, **methods)
        options = Options(
            asked.prime,
            limbs=asked.limbs,
            ext=asked.ext,
            formulas=asked.formulas,
            defines=asked.defines,
            choices=asked.choices,
            curve=next(iter(asked.curves), None),
        )
        if asked.kind == "paths":
            return paths.run(harness, options, asked.seconds)
        harness.report("Reading the options")
        request = read_request(options)
        setup = Setup(harness, request.plan.prime, asked.limbs, asked.seconds, asked.ext)
        if asked.kind == "schedule":
            first = 1 if asked.seed is None else asked.seed
            seeds = range(first, first + (_DEFAULT_ORDERS if asked.orders is None else asked.orders))
            return schedule.run(setup, request, seeds, BY_NAME[asked.path or machine.default_path()])
        return _ON_A_PRIME[asked.kind](setup)
