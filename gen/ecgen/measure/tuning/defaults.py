"""Measures ecgen's own default styles and orders on this CPU, and updates its table of them: `make defaults`.

A style is how a path lays out the instructions of a product. On AMD Zen, an ordinary instruction that is sent to the
multiplier's port stalls a stream of `mulx`. No simple model predicts which style suffers least, so they are timed. A
script's entry is filed under a digest of its operations, and an edited script falls back on the target's rules.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from random import Random
from typing import Any

from ecgen.compile.passes import lay_out, to_steps
from ecgen.field.plan import FieldType
from ecgen.formula.choices import Choices, changed_choices
from ecgen.formula.order import is_valid, order
from ecgen.formula.planner import tasks_of
from ecgen.library.options import Options
from ecgen.library.request import read_request
from ecgen.measure.goals import KernelGoal, kernel_goals, main_functions
from ecgen.measure.harness import Harness, open_harness
from ecgen.measure.lone_kernels import LoneKernel, compile_alone, field_source, script_source, styles_of
from ecgen.measure.sequences import CallLoop, chained, independent
from ecgen.measure.tuning import timers
from ecgen.measure.tuning.confirming import confirm
from ecgen.measure.tuning.evolution import Species, evolve
from ecgen.measure.tuning.other_cores import CORES, OtherCores
from ecgen.measure.tuning.timers import Timer
from ecgen.script.load import load_builtin
from ecgen.targets.core.base import KernelKey
from ecgen.targets.x86 import measured
from ecgen.targets.x86.scalar import ADX, BASELINE, Scalar

# The table is keyed by a field's *shape* (reduction, limbs, spare bits, degree). One prime or curve stands for each.
_CSIDH_512 = (
    "0x65b48e8f740f89bffc8ab0d15e3e4c4ab42d083aedc88c425afbfcc69322c9cd"
    "a7aac6c567f35507516730cc1f0b4f25c2721bf457aca8351b81b90533c6c87b"
)
PRIMES = (
    *("2^127-1", "2^255-19", "2^256-2^32-977", "2^384-317", "2^448-2^224-1", "2^506-45", "2^510-75"),
    *("2^512-569", "2^521-1", "p256", "p384", "p434", "bn254", "bls12-381", _CSIDH_512),
)
CURVES = (
    *("curve25519", "curve448", "m506", "m510", "m521", "ed25519", "p256", "p384", "p521", "secp256k1"),
    *("ed-256-mers", "w-256-mers", "ed-512-mers", "w-512-mers", "ted1271gls", "jac1271gls", "gls4-j0"),
)
_MOST_LIMBS_BY_COLUMNS = 2  # beyond this, Comba with mulx is not worth trying
_FINALISTS = 20
_DRAWN_SHARE = 0.25  # of the search's time, in which whole styles are drawn at random
_SCRIPT_FACTOR = 3  # a script with its order gets so many times a product's time


@dataclass(frozen=True)
class Job:
    """The search for one kernel's entry in targets/x86/measured.json, which overrides the rules of measured.py there.
    A public function is searched alone, which is quick, and then `in_library`."""

    field: FieldType
    key: KernelKey
    target: Scalar
    species: Species
    loops: Sequence[Callable[[str, LoneKernel], CallLoop]]
    in_library: Callable[[Harness], Timer] | None = None

    @property
    def place(self) -> tuple[str, str]:
        return measured.shape_key(self.field), measured.entry_name(self.key, self.target.name)

    @property
    def base(self) -> Choices:
        """The choices that the rules give, without the kernel's own entry. A new entry must beat these."""
        return self.stated(self.target.inherited(self.field, self.key))

    @property
    def plain(self) -> Choices:
        """The choices with no entry and no rule. On other cores, a variant may be only a little slower than these."""
        return self.stated({})

    @property
    def start(self) -> Choices:
        """Where the search starts: the rules' choices, with the present entry on top."""
        return self.stated(
            {**changed_choices(self.base), **measured.entry_choices(self.field, self.key, self.target.name)}
        )

    def stated(self, given: Mapping[str, Any]) -> Choices:
        """Gives every searched choice a value, as one left open would be filled in from the table."""
        tasks, styles = self.species.tasks, self.species.styles
        plain = {name: self.target.plain_value(name) for name in styles}
        chosen = plain | {name: value for name, value in given.items() if name in (*styles, "row_changes")}
        if tasks:
            chosen["order"] = (
                given["order"] if is_valid(tasks, given.get("order", ())) else tuple(order(tasks))
            )
        return Choices().changed(**chosen)


def _prime_jobs(prime: str) -> Iterator[Job]:
    field = FieldType("fe", read_request(Options(prime=prime)).plan)
    for target in (ADX, BASELINE):
        for operation in ("mul", "sqr"):
            source = field_source(operation, field)
            species = Species(
                partial(compile_alone, source, target=target), styles_of(target), (), target.row_settings
            )
            timer = partial(timers.in_library, Options(prime=prime), source.name, target)
            yield Job(field, source.key, target, species, (chained, independent), timer)
    source = script_source(load_builtin("jac_double").formula(), field)
    if lay_out(source, ADX, Choices()).is_fused:
        yield Job(
            field,
            measured.ANY_SCRIPT,
            ADX,
            Species(partial(compile_alone, source), styles_of(ADX)),
            (chained,),
        )


def _ordered_job(goal: KernelGoal, curve: str) -> Job:
    source, field = goal.source, goal.source.field
    # Calls go to kernels in the style of `mul` and `sqr`, which leaves only the order to search.
    styles = styles_of(ADX) if lay_out(source, ADX, Choices()).is_fused else {}
    if styles and field.plan.limbs <= _MOST_LIMBS_BY_COLUMNS:
        styles["product"] = ADX.settings["product"].values
    tasks = tasks_of(to_steps(source, Choices()))
    species = Species(partial(compile_alone, source), styles, tasks, ADX.row_settings if styles else ())
    timer = None if source.is_script else partial(timers.in_library, Options(curve=curve), goal.name, ADX)
    return Job(field, source.key, ADX, species, goal.loops, timer)


def _curve_jobs(curve: str) -> Iterator[Job]:
    request = read_request(Options(curve=curve))
    products = ["fe2_mul", "fe2_sqr"] if request.field.degree == 2 else []
    return (_ordered_job(goal, curve) for goal in kernel_goals(request, main_functions(request) + products))


def all_jobs(primes: Sequence[str], curves: Sequence[str]) -> Iterator[Job]:
    for prime in primes:
        yield from _prime_jobs(prime)
    for curve in curves:
        yield from _curve_jobs(curve)


def search(harness: Harness, job: Job, seconds: float, random: Random) -> measured.Entry | None:
    """Finds the job's fastest choices, and confirms them. With no time to search, its start is only confirmed."""
    start, plain = job.start, job.plain
    # The modelled cores all have ADX, so they put no limit on the other path.
    others = OtherCores(job.species.compile(plain), CORES if job.target is ADX else ())
    alone = timers.alone(harness, job.loops)
    final = job.in_library(harness) if job.in_library else alone
    if seconds:
        ranked = evolve(job.species, alone, [start, plain], seconds, random, _DRAWN_SHARE, others.accept)
        if job.in_library:
            finalists = [start, plain, *(variant.choices for variant in ranked[:_FINALISTS])]
            ranked = evolve(job.species, final, finalists, seconds, random, is_allowed=others.accept)
        start = ranked[0].choices
    if not others.accept(job.species.compile(start)):
        start = plain
    return confirm(job.species.compile, final, job.base, start, others.accept)


def record(job: Job, found: measured.Entry | None) -> None:
    shapes, (shape, name) = measured.table(), job.place
    shapes.setdefault(shape, {}).pop(name, None)
    if found:
        shapes[shape][name] = found
    measured.save(shapes)


def stale_entries(jobs: Iterable[Job]) -> list[tuple[str, str]]:
    """The entries that none of the jobs is for, as after a script was edited."""
    places = {job.place for job in jobs}
    return [
        (shape, name)
        for shape, kernels in measured.table().items()
        for name in kernels
        if (shape, name) not in places
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--prime", action="append", default=[], help="only this prime's shape; may be repeated")
    add("--curve", action="append", default=[], help="only this curve's formulas; may be repeated")
    add("--kernel", default="*", help="only these kernels: mul*, or role_*")
    add("--seconds", type=float, default=10, help="for a product, and thrice for a formula; 0 only confirms")
    add("--seed", type=int, default=0, help="of the variants that are tried")
    add("--tidy", action="store_true", help="measure nothing; drop the entries that no kernel takes")
    arguments = parser.parse_args()
    if arguments.tidy:
        shapes = measured.table()
        for shape, name in stale_entries(all_jobs(PRIMES, CURVES)):
            print(f"{shape}: {name}: dropped")
            del shapes[shape][name]
        measured.save(shapes)
        return
    chosen = (arguments.prime, arguments.curve) if arguments.prime or arguments.curve else (PRIMES, CURVES)
    jobs = [job for job in all_jobs(*chosen) if fnmatch(job.place[1], arguments.kernel)]
    if not jobs:
        parser.error(f"no kernel matches {arguments.kernel}; their names are like `mul on adx`")
    with open_harness() as harness:
        for job in jobs:
            seconds = arguments.seconds * (_SCRIPT_FACTOR if job.species.tasks else 1)
            found = search(harness, job, seconds, Random(f"{arguments.seed} {job.place}"))
            record(job, found)
            print(*job.place, f"saves {found.gain:.1%}" if found else "no entry", sep=": ", flush=True)


if __name__ == "__main__":
    main()
