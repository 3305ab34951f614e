"""A multiple of the generator, by a comb of signed bits (Hamburg, "Fast and compact elliptic-curve cryptography").

The scalar is recoded (limb/recoding.py) so that each bit adds or subtracts its power of two. The bits stand in `teeth`
rows. A column is one digit, and so one addition. Table j serves the `rounds` columns from j * rounds on, and a doubling
lies between rounds.
"""

import itertools
from dataclasses import dataclass

from ecgen.field.shape import word_count
from ecgen.routine.ir import Array, Counter, Index, Loop, Note, Routine, Table
from ecgen.routine.programs.curve import CurveShape, Digits, shared
from ecgen.routine.programs.elements import Statements
from ecgen.routine.programs.sums import RunningSum


@dataclass(frozen=True)
class CombShape:
    teeth: int
    columns: int
    rounds: int
    complete_rounds: int  # only in this many of the lowest rounds can an addition meet an exceptional case
    table: Table  # the tables one after the other
    scalar_words: int


def multiply_base(curve: CurveShape, comb: CombShape, total: RunningSum) -> Routine:
    f, r, k = curve.elements, curve.point("r", "output"), Array("k", comb.scalar_words, "input")
    part = Array("part", word_count((1 << comb.teeth * comb.columns) - 1))
    digits = Digits.local(comb.teeth, comb.columns)
    entry, j, i = f.record("entry", 3 if curve.is_edwards else 2), Counter("table"), Counter("round")
    table = comb.table[Index(0, ((len(entry) * f.words << comb.teeth - 1, j),))]
    top, (whole_tables, short_rounds) = comb.rounds - 1, divmod(comb.columns, comb.rounds)

    def additions(
        first_table: int, tables: int, highest: int, first_round: int, *terms: tuple[int, Counter]
    ) -> Loop:
        """A loop with one addition from each table. Its round is `first_round` minus `terms`, at most `highest`."""
        picks = curve.pick(entry, table, digits, comb.columns - 1 - first_round, (-comb.rounds, j), *terms)
        addition = total.add(entry, is_complete=highest < comb.complete_rounds)
        return Loop(j, first_table, tables - first_table, (*picks, *addition))

    def rounds(stop: int, lowest: int) -> Statements:
        """Rounds `stop` - 1 down to `lowest`. All or none of them read the last table, or need complete additions."""
        tables = whole_tables + 1 if lowest < short_rounds else whole_tables
        before = [Note(f"rounds {stop - 1} down to {lowest}"), *total.prepare(lowest < comb.complete_rounds)]
        step = *total.double(1), additions(0, tables, stop - 1, 0, (-1, i))
        return [*before, Loop(i, stop - 1, stop - lowest, step, step=-1)]

    borders = sorted({0, short_rounds, min(comb.complete_rounds, top), top}, reverse=True)
    body: Statements = [
        shared("comb_parts", part[0], k[0]),
        shared("comb_digits", digits.array[0], part[0]),
        Note(f"round {top}"),
        *curve.pick(entry, comb.table[0], digits, comb.columns - 1 - top),
        *total.start(entry),
        *total.prepare(top < comb.complete_rounds),
        *([additions(1, whole_tables, top, top)] if whole_tables > 1 else []),
        *(line for pair in itertools.pairwise(borders) for line in rounds(*pair)),
        *total.finish(),
        f.copy(r, total.point),
    ]
    return Routine("r = [k] times the generator", (r[0].array, k, comb.table), tuple(body))
