"""Plans the C loop that times a function, from the description of its arguments.

Each call takes its arguments from the next of several sets. For throughput, calls share nothing. For latency,
a call writes its outputs over the next call's inputs of the same type; where no types match, the next call's
addresses are made to wait for the outputs. A *count* is a public integer argument, such as an array's length.
A *batch* does one operation on each item of some arrays, and an *instance* is the arguments of one such operation.
"""

from dataclasses import dataclass
from typing import Literal

from ecgen.errors import InputError
from ecgen.library.core.api import Argument, Function
from ecgen.measure.batches import is_batch
from ecgen.measure.subject import Subject

Mode = Literal["latency", "throughput"]
MODES: tuple[Mode, ...] = ("latency", "throughput")

SETS = 4
VARTIME_SETS = 64  # more scalars than the branch predictor can learn
_VARTIME_TERMS = 1024  # likewise, in all the sets of a sum of many products
_COUNT = 16  # unless the function names another, or is a batch
_FIELD_BATCH, _OTHER_BATCH = 256, 32
_MOST_COUNT = 1 << 20
_DISTINCT_INSTANCES = 64  # a longer batch repeats them, as making a point takes long and its time is the same


@dataclass(frozen=True)
class Counts:
    """The user's values for the functions' counts. None leaves one at its default."""

    elements: int | None = None  # of a batch, or of a sum of many products
    rounds: int | None = None  # of sqr_n, or of a script's loop

    def __post_init__(self) -> None:
        for option, value in (("--elements", self.elements), ("--rounds", self.rounds)):
            if value is not None and not 1 <= value <= _MOST_COUNT:
                raise InputError(f"{option} {value} is out of range: give 1 to {_MOST_COUNT}")

    def of(self, function: Function) -> dict[str, int]:
        """The value of each of its counts, by name."""
        usual = function.counts[0] if function.counts and not is_batch(function) else _COUNT
        values = {}
        for name, meaning in count_meanings(function).items():
            if meaning == "elements" and is_batch(function):
                is_of_a_field = function.name.partition("_")[0] in ("fe", "fe2", "scalar")
                values[name] = self.elements or (_FIELD_BATCH if is_of_a_field else _OTHER_BATCH)
            else:
                values[name] = {"elements": self.elements, "rounds": self.rounds}.get(meaning) or usual
        return values


DEFAULT_COUNTS = Counts()


@dataclass(frozen=True)
class TimingLoop:
    """Pieces of C for loops.c.jinja, where `now` and `next` point to sets of arguments."""

    symbol: str
    sets: int
    members: list[str]  # the declarations in the struct that holds one set
    preparation: list[str]
    call: str
    has_result: bool
    link: str  # what the next call's addresses wait for, if anything
    reports: list[str]  # statements that hand a set's outputs to the harness, which compares them
    setup: str  # the name of a C function to run before the loop, or empty
    array_bytes: int  # about what the arrays whose length is a count take, in all sets


def count_meanings(function: Function) -> dict[str, Literal["elements", "rounds", "bytes"]]:
    """What each of its counts counts, by name."""
    meanings: dict[str, Literal["elements", "rounds", "bytes"]] = {
        argument.name: "rounds" for argument in function.arguments if argument.role == "count"
    }
    for argument in function.arguments:
        if argument.is_counted:
            is_string = argument.kind == "bytes" and not is_batch(function)
            meanings[str(argument.length)] = "bytes" if is_string else "elements"
    return meanings


def modes_of(function: Function) -> tuple[Mode, ...]:
    """The modes in which the function can be timed. One with no input but a count has no latency."""
    has_input = any(argument.is_read and argument.role != "count" for argument in function.arguments)
    return MODES if has_input else ("throughput",)


def is_chained_by_address(function: Function) -> bool:
    """Whether no output fits an input, so that a latency loop must make the next call's addresses wait."""
    return not _feedback(function) and all(argument.role != "both" for argument in function.arguments)


def plan_loop(
    subject: Subject, function: Function, counts: Counts, mode: Mode, symbol: str, callee: str, setup: str
) -> TimingLoop:
    """Plans the C loop `symbol` around `callee`, a C function that has the signature of `function`."""
    values = counts.of(function)
    members = [
        _Member(subject, function, argument, f"a{position}", values.get(str(argument.length), 1))
        for position, argument in enumerate(function.arguments)
    ]
    chained = mode == "latency"
    feedback = _feedback(function) if chained else {}
    by_address = chained and is_chained_by_address(function)
    has_result = function.returns == "int"

    def passed(position: int, argument: Argument) -> str:
        if argument.role == "count":
            return str(values[argument.name])
        if position in feedback:
            return f"next->a{feedback[position]}"
        member = members[position].access
        if not by_address or not argument.is_read:
            return member
        return f"{member} + link" if argument.role == "value" else f"AFTER(link, {member})"

    written = [
        members[feedback.get(i, i)] for i, argument in enumerate(function.arguments) if argument.is_result
    ]
    awaited = [member.ends() for member in written] + (["(uint64_t)result"] if has_result else [])
    sets = _sets(function, chained, max(member.instances for member in members) if members else 1)
    return TimingLoop(
        symbol,
        sets,
        [member.declaration() for member in members if member.argument.role != "count"],
        [statement for member in members for statement in member.preparation(values)],
        f"{callee}({', '.join(passed(i, argument) for i, argument in enumerate(function.arguments))})",
        has_result,
        " | ".join(awaited) if by_address else "",
        [member.report() for member in written],
        setup,
        sets * sum(member.size for member in members if member.argument.is_counted),
    )


def _sets(function: Function, chained: bool, instances: int) -> int:
    """How many sets of arguments the calls take in turn."""
    if is_batch(function):  # as few as can be, so that the arrays fit the caches where a user's would
        return 2 if chained else 1
    if function.name.endswith("_vartime"):
        return max(1, min(VARTIME_SETS, _VARTIME_TERMS // instances))
    in_place = chained and any(argument.role == "both" for argument in function.arguments)
    return 1 if in_place else SETS


def _feedback(function: Function) -> dict[int, int]:
    """For a latency loop: maps each output's position to that of the next call's input which it overwrites."""
    feedback: dict[int, int] = {}
    if function.name.endswith("inv_vartime"):
        return feedback  # its chain would hold just two values, whose branches a processor learns
    for position, output in enumerate(function.arguments):
        matches = [
            i
            for i, argument in enumerate(function.arguments)
            if (argument.role, argument.kind) == ("input", output.kind)
            and (argument.length, argument.width) == (output.length, output.width)
            and i not in feedback.values()
        ]
        if output.role == "output" and output.meaning != "verdicts" and matches:
            # Among byte strings, the scalar comes first and the point last.
            feedback[position] = matches[-1 if output.kind == "bytes" else 0]
    return feedback


@dataclass(frozen=True)
class _Member:
    """One argument, as a member of the C struct that holds a set of them. Its methods give C text."""

    subject: Subject
    function: Function
    argument: Argument
    name: str
    instances: int  # the value of the count that is its length, or 1

    @property
    def access(self) -> str:
        return f"now->{self.name}"

    @property
    def width(self) -> int:
        """The bytes or objects of one instance."""
        return self.argument.length if isinstance(self.argument.length, int) else self.argument.width

    @property
    def length(self) -> int:
        return self.instances * self.width

    @property
    def distinct_length(self) -> int:
        """The length of the part that is filled at random, and reported. The rest repeats it."""
        return (
            min(self.instances, _DISTINCT_INSTANCES) * self.width if is_batch(self.function) else self.length
        )

    @property
    def size(self) -> int:
        words = self.subject.directory.words if self.subject.directory else {}
        return self.length * (8 * words.get(self.argument.kind, 0) or 1)

    def declaration(self) -> str:
        kind = self.argument.kind
        if self.argument.is_by_value:
            return f"{kind} {self.name}"
        if self.argument.role == "scratch":
            return f"void *{self.name}"
        element = "uint8_t" if kind == "bytes" else f"{self.subject.prefix}_{kind}"
        return f"_Alignas({64 if self.instances > 1 else 8}) {element} {self.name}[{self.length}]"

    def ends(self) -> str:
        return f"ENDS({'uint8_t' if self.argument.kind == 'bytes' else 'uint64_t'}, {self.access})"

    def preparation(self, counts: dict[str, int]) -> list[str]:
        argument, member = self.argument, self.access
        if argument.role == "output":
            return [f"__builtin_memset({member}, 0, sizeof {member})"]
        if argument.role == "scratch":
            (count,) = counts.values()
            return [f"{member} = shared_scratch({self.subject.prefix}_{argument.length}({count}))"]
        if argument.role == "count":
            return []
        if argument.role == "value":
            return [f"random_bytes(&seed, &{member}, sizeof {member})"]
        distinct = f"{self.distinct_length} * sizeof *{member}"
        fill = self._fill_without_library(distinct) if self.subject.is_trimmed else self._fill(distinct)
        return [fill, f"repeat_bytes({member}, sizeof {member}, {member}, {distinct})"]

    def _for_each(self, statement: str, step: int = 1) -> str:
        return f"for (int i = 0; i < {self.distinct_length}; i += {step}) {statement}"

    def _fill(self, size: str) -> str:
        kind, meaning = self.argument.kind, self.argument.meaning
        if kind != "bytes":
            return self._for_each(f"random_{kind}(&seed, &{self.access}[i])")
        # Random bytes would be refused as a point or a scalar, and a refusal can be quicker than the work.
        if self.subject.can_make(meaning):
            step = self.width if is_batch(self.function) else self.length
            return self._for_each(f"random_{meaning}_bytes(&seed, &{self.access}[i])", step)
        return f"random_bytes(&seed, {self.access}, {size})"

    def _fill_without_library(self, size: str) -> str:
        """Fills the argument where --only left no function to do so. Points come from the manifest's examples."""
        directory, member = self.subject.directory, self.access
        assert directory and directory.examples is not None
        if field := directory.manifest.plan.get(self.argument.kind):
            return f"random_below(&seed, {member}, {size}, {8 * field.limbs}, {field.bits - 1})"
        if self.argument.meaning == "scalar" and directory.order:
            return f"random_below(&seed, {member}, {size}, {self.width}, {directory.order.bit_length() - 1})"
        example = directory.examples[self.function.name].get(self.argument.name)
        if not example:
            return f"random_bytes(&seed, {member}, {size})"
        text = "".join(f"\\x{byte:02x}" for byte in example)
        return f'repeat_bytes({member}, {size}, "{text}", {len(example)})'

    def report(self) -> str:
        if self.argument.kind == "bytes" or self.subject.is_trimmed:
            return f"report_bytes({self.access}, {self.distinct_length} * sizeof *{self.access})"
        return self._for_each(f"report_{self.argument.kind}(&{self.access}[i])")
