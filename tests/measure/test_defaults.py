"""The measured defaults: every entry is in use, and the search that makes them finds and records a better one."""

import json
from dataclasses import replace
from functools import partial
from random import Random

import pytest

from ecgen.errors import CheckError
from ecgen.formula import measured
from ecgen.formula.choices import Choices
from ecgen.formula.order import is_valid, order
from ecgen.formula.planner import plan_formula, tasks_of
from ecgen.library.kernels import FieldType, ProgramChoice
from ecgen.library.options import Options
from ecgen.limb.reductions.choice import plan_field
from ecgen.measure.routines import field_routine, script_routine
from ecgen.measure.tuning import defaults, evolution, timers
from ecgen.measure.tuning.space import STYLES
from ecgen.script.load import load_builtin
from support import HAS_ADX

FIELD = FieldType("fe", plan_field(2**127 - 1))
DOUBLE = load_builtin("jac_double").formula()
TASKS = tasks_of(DOUBLE, FIELD.plan, 1, Choices())


def test_every_entry_belongs_to_a_kernel_and_fits_it():
    jobs = {(job.shape, job.key): job for job in defaults.all_jobs(defaults.PRIMES, defaults.CURVES)}
    entries = {
        (shape, key): entry for shape, kernels in measured.table().items() for key, entry in kernels.items()
    }
    assert entries.keys() == jobs.keys(), "run `make defaults`"
    for key, entry in entries.items():
        species = jobs[key].species
        assert is_valid(species.tasks, entry.get("order", ())), key
        assert all(value in species.styles[name] for name, value in entry.items() if name in STYLES), key
        assert all(value in STYLES[name] for _, name, value in entry.get("row_changes", ())), key


def test_a_given_choice_comes_before_a_measured_one():
    plan = plan_field(2**255 - 19)
    entry = measured.table()[measured.shape_key(plan, 1)]["mul"]
    other = next(value for value in STYLES["row_end"] if value != entry["row_end"])
    choices = measured.with_defaults(Choices(row_end=other), plan, 1, "mul")
    assert (choices.row_end, choices.in_rdx) == (other, entry["in_rdx"])


def test_an_order_that_does_not_fit_is_ignored():
    usual = plan_formula(DOUBLE, FIELD.plan, 1, Choices(), fused=True)
    for misfit in (tuple(reversed(range(len(TASKS)))), (0, 1)):
        assert plan_formula(DOUBLE, FIELD.plan, 1, Choices(order=misfit), fused=True) == usual


@pytest.fixture
def empty_table(tmp_path, monkeypatch):
    monkeypatch.setattr(measured, "TABLE_FILE", tmp_path / "measured.json")
    measured.TABLE_FILE.write_text('{"shapes": {}}')
    measured.table.cache_clear()
    yield measured.TABLE_FILE
    measured.table.cache_clear()


def test_the_search_records_its_winner_and_generation_uses_it(empty_table):
    """Ranked by their length, so that the machine's noise has no say."""
    species = evolution.Species(partial(script_routine, DOUBLE, FIELD), STYLES, TASKS)
    longest = {name: values[0] for name, values in STYLES.items()} | {"factors": "registers"}
    start = Choices(order=tuple(order(TASKS)), **longest)
    ranked = evolution.evolve(
        species, lambda routines: [r.instructions for r in routines], [start], 1e-6, Random(1)
    )
    best = ranked[0].choices
    assert ranked[0].cycles < next(each.cycles for each in ranked if each.choices == start)
    assert any(each.choices.row_changes for each in ranked)

    job = defaults.Job(measured.shape_key(FIELD.plan, 1), measured.script_key(DOUBLE), species, start, ())
    defaults.record(job, replace(best, row_changes=((1, "row_end", "adc"),)))
    assert list(json.loads(empty_table.read_text())["shapes"]) == [job.shape]
    assert ProgramChoice(DOUBLE, FIELD, Choices()).choices == replace(
        best, row_changes=((1, "row_end", "adc"),)
    )
    assert ProgramChoice(DOUBLE, FIELD, Choices(row_end="adox")).choices.row_changes == ()
    assert ProgramChoice(replace(DOUBLE, name="another"), FIELD, Choices()).choices == Choices()


@pytest.mark.skipif(not HAS_ADX, reason="needs ADX")
def test_a_variant_takes_the_place_of_the_librarys_kernel(harness):
    timer = timers.in_library(Options(prime="2^127-1"), "fe_mul", "adx", harness)
    right, wrong = (field_routine(operation, FIELD, Choices()) for operation in ("mul", "add"))
    assert len(timer([right])) == 1
    with pytest.raises(CheckError, match="different results"):
        timer([right, wrong])
