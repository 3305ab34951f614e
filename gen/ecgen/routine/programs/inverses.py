"""Many inverses with one inversion: of the elements in a vector's lanes, and of a long array by way of lanes."""

from dataclasses import dataclass

from ecgen.routine.ir import (
    Array,
    Call,
    Compare,
    Counter,
    Divided,
    Expression,
    If,
    Index,
    InPieces,
    Load,
    Loop,
    Note,
    Place,
    Routine,
    Set,
    Variable,
)
from ecgen.routine.programs.arrays import counted_parameters
from ecgen.routine.programs.elements import Elements


def group_inverses(f: Elements, count: int, lane_words: int, enter: str, leave: str) -> Routine:
    """Inverts `count` elements that lie in `lane_words` words of lanes. The kernels `leave` and `enter` convert them.

    Inversion is scalar code, so the elements leave the lanes. Montgomery's trick then inverts only their product, and
    gets each inverse from that and the partial products.
    """
    r, a = Array("r", lane_words, "output"), Array("a", lane_words, "input")
    factors, products = Array("factors", count * f.words), Array("products", count * f.words)
    constant, inverse, zeros = f.element("constant"), f.element("inverse"), Array("zeros", count)
    i, is_zero = Counter("i"), Variable("is_zero")
    (factor,), (product,) = f.entry(factors, 1, 0, i), f.entry(products, 1, 0, i)
    (before,) = f.entry(products, 1, -1, i)
    test = f.call("is_zero", factor, result=is_zero), Set(zeros[i.index()], is_zero)
    step_back = f.call("mul", product, inverse, before), f.call("mul", inverse, inverse, factor)
    body = (
        Call(leave, (factors[0], a[0])),
        Note("1 takes the place of each zero"),
        *f.constant(constant, 1),
        Loop(i, 0, count, (*test, f.call("cmov", factor, constant, is_zero))),
        f.copy([products[0]], [factors[0]]),
        Loop(i, 1, count - 1, (f.call("mul", product, before, factor),)),
        f.call("inv", inverse, products[(count - 1) * f.words]),
        Loop(i, count - 1, count - 1, step_back, step=-1),
        f.copy([products[0]], [inverse]),
        *f.constant(constant, 0),
        Loop(i, 0, count, (f.call("cmov", product, constant, Load(zeros[i.index()])),)),
        Call(enter, (r[0], products[0])),
    )
    return Routine(f"{count} times: r = 1/a, and 0 for 0", (r, a), body)


@dataclass(frozen=True)
class RowInversion:
    """Montgomery's trick on an array that is read in rows. Each place in a row has a running product in a lane.

    On the way `up` a row is multiplied into the running products, whose old values are saved. They then `leave` the
    lanes, are inverted by scalar code, and `enter` again. On the way `down` each row is taken out, the last first.
    """

    f: Elements
    prefix: str  # of the names of those four kernels, and of the routine `rows`
    length: int  # the elements in a row
    lane_words: int  # the words that a row takes in lanes
    alignment: int

    def call(self, step: str, *arguments: Place | Expression) -> Call:
        return Call(f"{self.prefix}_{step}", arguments)

    def in_lanes(self, name: str, rows: int = 1) -> Place:
        return Array(name, rows * self.lane_words, align=self.alignment)[0]

    def of_rows(self) -> Routine:
        """Inverts n rows, and one more that may overlap them. So an array need not end with a whole row."""
        f, (r, a, n) = self.f, counted_parameters(self.f, self.length)
        saved = Array("saved", self.lane_words, "output", is_counted=True)
        last_r, last_a = f.record("last_r", self.length, "output"), f.record("last_a", self.length, "input")
        products, last, spare = (f.record(name, self.length)[0] for name in ("products", "last", "spare"))
        running, before_last = self.in_lanes("running"), self.in_lanes("before_last")
        rounds, i = Variable("rounds"), Counter("i")
        one, copy, given = (f.entry(x.array, 1, 0, i) for x in (products, last, last_a[0]))

        def falling(array: Array) -> Place:
            return array[i.index(-array.length, array.length)]

        def rising(array: Array) -> Place:
            return array[Index(0, ((array.length, n), (-array.length, i)))]

        body = (
            Loop(i, 0, self.length, (*f.constant(one[0], 1), f.copy(copy, given))),
            self.call("enter", running, products),
            self.call("up", running, before_last, last),
            Set(rounds, n),
            Loop(i, 0, rounds, (self.call("up", running, falling(saved), falling(a)),)),
            self.call("leave", products, running),
            f.call("shared_invert_all", products, products, self.length, spare),
            self.call("enter", running, products),
            Set(rounds, n),
            Loop(i, 0, rounds, (self.call("down", running, rising(r), rising(saved), rising(a)),)),
            self.call("down", running, last_r[0], before_last, last),
        )
        summary = (
            f"r = 1/a in n rows of {self.length}, and last_r = 1/last_a in one more; saved is room for n rows"
        )
        return Routine(summary, (r, a, n, saved, last_r[0].array, last_a[0].array), body)

    def of_array(self, most_rows: int, fewest: int) -> Routine:
        """Up to `most_rows` rows share an inversion. A rest of under `fewest` elements goes to the scalar code."""
        f, (r, a, n), saved = self.f, counted_parameters(self.f), self.in_lanes("saved", most_rows - 1)
        size, row_words = most_rows * self.length, self.length * f.words
        fewest = min(fewest, saved.array.length // f.words)

        def invert(rows: Expression, last: Index) -> Call:
            return self.call("rows", r[0], a[0], rows, saved, r[last], a[last])

        rest = invert(Divided(Index(-1, ((1, n),)), self.length), Index(-row_words, ((f.words, n),)))
        body = (
            InPieces((r, a), n, size, (invert(most_rows - 1, Index((most_rows - 1) * row_words)),)),
            If(Compare(n, ">", fewest - 1), (rest,), (f.call("shared_invert_all", r[0], a[0], n, saved),)),
        )
        return Routine("r[k] = 1/a[k] for k < n, and 0 for 0, in lanes", (r, a, n), body)
