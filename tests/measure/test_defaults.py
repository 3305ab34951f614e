"""The measured defaults: every entry is in use, and the search that makes them finds and records a better one."""

import json
from dataclasses import replace
from functools import partial
from random import Random

import pytest

from ecgen.compile.fields import plan_field
from ecgen.compile.passes import lay_out, to_steps
from ecgen.errors import CheckError
from ecgen.field.plan import FieldType
from ecgen.field.primes import read_prime
from ecgen.formula.choices import Choices
from ecgen.formula.planner import tasks_of
from ecgen.library.options import Options
from ecgen.measure.lone_kernels import compile_alone, field_kernel, script_source, styles_of
from ecgen.measure.sequences import chained
from ecgen.measure.tuning import confirming, defaults, evolution, timers
from ecgen.script.load import load_builtin
from ecgen.targets.core.base import KernelKey
from ecgen.targets.x86 import measured
from ecgen.targets.x86.scalar import ADX, BASELINE
from support.libraries import HAS_ADX
from support.plans import fused_steps

FIELD = FieldType("fe", plan_field(2**127 - 1))
DOUBLE = load_builtin("jac_double").formula()
SOURCE = script_source(DOUBLE, FIELD)
TASKS = tasks_of(to_steps(SOURCE, Choices()))


def test_every_entry_belongs_to_a_kernel_and_holds_only_confirmed_differences():
    jobs = list(defaults.all_jobs(defaults.PRIMES, defaults.CURVES))
    assert not defaults.stale_entries(jobs), "a script has changed; run `make defaults ARGS=--tidy`"
    without_gain = set()
    for job in jobs:
        shape, name = job.place
        if entry := measured.table().get(shape, {}).get(name):
            assert entry.cpu and entry.choices, job.place
            if entry.gain < confirming.LEAST_GAIN:
                without_gain.add(job.place)
            assert all(
                job.start.value(name) == value != job.base.value(name)
                for name, value in entry.choices.items()
            ), job.place
    assert len(without_gain) <= 7  # test_modelled.py shows that Intel's cores need each


def test_a_shape_that_was_never_measured_gets_the_rules():
    field = FieldType("fe", plan_field(read_prime("p192")))
    assert measured.shape_key(field) not in measured.table()
    choices = ADX.with_defaults(Choices(), field, KernelKey("mul"))
    assert (choices.value("factors"), choices.value("montgomery")) == ("registers", "interleaved")


def test_a_given_choice_comes_before_a_default():
    choices = ADX.with_defaults(Choices().changed(factors="memory"), FIELD, KernelKey("sqr"))
    assert (choices.value("factors"), choices.value("multiples")) == ("memory", "one-row")


def test_an_order_that_does_not_fit_is_ignored():
    usual = fused_steps(DOUBLE, FIELD.plan, 1, Choices())
    for misfit in (tuple(reversed(range(len(TASKS)))), (0, 1)):
        assert fused_steps(DOUBLE, FIELD.plan, 1, Choices(order=misfit)) == usual


@pytest.fixture
def empty_table(tmp_path, monkeypatch):
    monkeypatch.setattr(measured, "TABLE_FILE", tmp_path / "measured.json")
    measured.TABLE_FILE.write_text("{}")
    measured.table.cache_clear()
    yield measured.TABLE_FILE
    measured.table.cache_clear()


def by_length(kernels):
    """So that the machine's noise has no say."""
    return [kernel.instructions for kernel in kernels]


def by_factors_in_registers(kernels):
    return [
        10
        + sum(
            line.mnemonic == "mulx" and isinstance(line.operands[-1], str)
            for line in kernel.functions[-1].instructions
        )
        for kernel in kernels
    ]


JOB = defaults.Job(
    FIELD,
    SOURCE.key,
    ADX,
    evolution.Species(partial(compile_alone, SOURCE), styles_of(ADX), TASKS, ADX.row_settings),
    (),
)


def test_the_search_is_seeded_and_finds_a_better_variant(empty_table):
    first, again = (evolution.evolve(JOB.species, by_length, [JOB.base], 1e-6, Random(1)) for _ in range(2))
    assert [each.choices for each in first] == [each.choices for each in again]
    assert first[0].cycles < next(each.cycles for each in first if each.choices == JOB.base)


def test_only_the_differences_that_gain_are_recorded_and_used(empty_table):
    best = JOB.base.changed(factors="memory", montgomery="separate", row_changes=((99, "row_end", "adox"),))
    found = confirming.confirm(JOB.species.compile, by_factors_in_registers, JOB.base, best)
    assert found.choices == {"factors": "memory"}
    defaults.record(JOB, found)
    (entry,) = json.loads(empty_table.read_text())[JOB.place[0]].values()
    assert entry.keys() == {"gain", "factors", "cpu"}
    assert lay_out(SOURCE, ADX, Choices()).choices.value("factors") == "memory"
    assert lay_out(replace(SOURCE, name="another"), ADX, Choices()).choices.value("factors") == "registers"
    defaults.record(JOB, None)
    assert json.loads(empty_table.read_text()) == {}


def test_a_lead_that_a_fresh_run_does_not_repeat_is_dropped(empty_table):
    runs = iter([[90, 100], [100, 100]])
    best = JOB.base.changed(factors="memory")
    assert confirming.confirm(JOB.species.compile, lambda _: next(runs), JOB.base, best) is None


@pytest.mark.skipif(not HAS_ADX, reason="needs ADX")
def test_a_variant_takes_the_place_of_the_librarys_kernel(harness):
    timer = timers.in_library(Options(prime="2^127-1"), "fe_mul", ADX, harness)
    right, wrong = (field_kernel(operation, FIELD, Choices()) for operation in ("mul", "add"))
    assert len(timer([right])) == 1
    with pytest.raises(CheckError, match="different results"):
        timer([right, wrong])


def has_factors_in_memory(kernel):
    return by_factors_in_registers([kernel]) == by_factors_in_registers(
        [JOB.species.compile(JOB.base.changed(factors="memory"))]
    )


def test_a_refused_variant_does_not_win(empty_table):
    def by_most_in_registers(kernels):
        return [1 / each for each in by_factors_in_registers(kernels)]

    starts = [JOB.base, JOB.base.changed(factors="memory")]
    for is_allowed, winner in ((lambda _: True, starts[0]), (has_factors_in_memory, starts[1])):
        ranked = evolution.evolve(JOB.species, by_most_in_registers, starts, 0, Random(1), 0, is_allowed)
        assert ranked[0].choices == winner


def test_an_entry_that_gains_nothing_stays_where_the_rules_are_refused(empty_table):
    best = JOB.base.changed(factors="memory", row_end="adcx")
    found = confirming.confirm(
        JOB.species.compile, lambda kernels: [100] * len(kernels), JOB.base, best, has_factors_in_memory
    )
    assert (found.choices, found.gain) == ({"factors": "memory"}, 0)


@pytest.mark.skipif(not HAS_ADX, reason="needs ADX")
def test_a_noisy_run_is_repeated_and_never_used(harness, monkeypatch):
    timer, kernel = timers.alone(harness, [chained]), field_kernel("mul", FIELD, Choices())
    warnings = iter([["too noisy"], [], ["too noisy"], ["too noisy"]])
    run = harness.measure
    monkeypatch.setattr(timers, "_MOST_RUNS", 2)
    monkeypatch.setattr(harness, "measure", lambda each, _: Scripted(run(each, 0.01).timings, next(warnings)))
    assert len(timer([kernel])) == 1
    with pytest.raises(CheckError, match="too noisy; this kernel's entry stays"):
        timer([kernel])


class Scripted(dict):
    def __init__(self, timings, warnings):
        super().__init__(timings)
        self.warnings = warnings


@pytest.mark.parametrize("target", [ADX, BASELINE])
def test_the_plain_value_of_each_setting_is_one_of_its_values(target):
    assert all(target.plain_value(name) in each.values for name, each in target.settings.items())
