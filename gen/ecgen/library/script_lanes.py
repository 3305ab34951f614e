"""Runs the loops of a user's script in packed lanes, where that is modelled as faster.

A loop qualifies if its round is one kernel, called a *stage*. Where a round has loops of its own, those are tried.
"""

import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeGuard

from ecgen.compile.definitions import FormulaKernel
from ecgen.field.plan import FieldType
from ecgen.formula.absorbing import Absorbed, absorb_factor
from ecgen.formula.composing import Composer, compose, copying
from ecgen.formula.graph import Formula
from ecgen.formula.state import state_bound
from ecgen.lanes.limbs import Unfit
from ecgen.lanes.packed.loop import PackedStep, Record
from ecgen.library.core.kernels import KernelSet
from ecgen.library.core.lanes import refuse
from ecgen.library.core.packed import add_packed, scalar_cycles
from ecgen.library.core.packed_loop import PackedPlan
from ecgen.routine.ir import Call, Expression, Loop, Place, Routine, Statement, flatten
from ecgen.routine.programs.elements import Elements
from ecgen.routine.programs.packed import PackedKernels

_MOST_ELEMENTS = 16  # of F_p, in a loop's state, and likewise in what it reads besides
_MOST_OPERATIONS = 400  # in a round; a longer one has enough to do for the scalar multiplier
# The time of a user's round, over that of the built-in formulas that the scalar model is for.
_LOOSE_STAGES = 1.1
_ASSUMED_ROUNDS = 32  # of a loop whose count comes at run time


_Bodies = Mapping[str, Sequence[Statement]]  # what takes a loop's place, by path


def with_packed_loops(kernels: KernelSet, routine: Routine, field: FieldType) -> list[Routine]:
    """A routine for each vector path on which a loop gains, the best first."""
    bodies = _with_packed_loops(kernels, routine.body, field)
    paths = (target.name for target in reversed(kernels.vector_paths))
    return [
        replace(routine, body=tuple(bodies[path])) for path in paths if tuple(bodies[path]) != routine.body
    ]


def _with_packed_loops(kernels: KernelSet, block: Sequence[Statement], field: FieldType) -> _Bodies:
    bodies = {target.name: list[Statement]() for target in kernels.vector_paths}
    for statement in block if bodies else ():
        replaced: _Bodies = {}
        if _computes_in_a_loop(statement) and any(map(_computes_in_a_loop, statement.body)):
            inner = _with_packed_loops(kernels, statement.body, field)
            replaced = {path: [replace(statement, body=tuple(body))] for path, body in inner.items()}
        elif _computes_in_a_loop(statement):
            replaced = _in_lanes(kernels, statement, field)
        for path, body in bodies.items():
            body += replaced.get(path, [statement])
    return bodies


def _computes_in_a_loop(statement: Statement) -> TypeGuard[Loop]:
    return isinstance(statement, Loop) and any(isinstance(line, Call) for line in flatten(statement.body))


def _in_lanes(kernels: KernelSet, loop: Loop, field: FieldType) -> _Bodies:
    name = f"loop{1 + sum(known.startswith('loop') for known in kernels.lane_verdicts)}"
    try:
        one = _Round.of(kernels, loop, field)
    except Unfit as unfit:
        refuse(kernels, name, str(unfit))
        return {}
    rounds = loop.count if isinstance(loop.count, int) else _ASSUMED_ROUNDS
    versions: dict[str, _Round] = {}

    @functools.cache
    def plans_for(slots: int) -> list[PackedPlan]:
        found: list[PackedPlan] = []
        for version in one.versions(slots // field.degree):
            counts = {"enter": 1, "step": rounds, "leave": 1}
            counts |= {"fix": rounds if version.moving else 1} if version.given else {}
            versions[label := f"{slots} {len(found)}"] = version
            found.append(PackedPlan(version.steps(), counts, is_literal=not version.absorbed, label=label))
        return found

    rival = _LOOSE_STAGES * rounds * scalar_cycles(one.stage, field)
    packed = add_packed(
        kernels, name, lambda form: plans_for(form.slots), field, rival, state_bound(field.plan)
    )
    return {own.path: [*versions[own.label].statements(own, Elements(field))] for own in packed}


@dataclass(frozen=True)
class _Round:
    """A loop whose round calls one stage. The stage overwrites the elements `state`, and reads `given` and `flags`."""

    loop: Loop
    stage: Formula
    inputs: Sequence[Place | Expression]  # what is passed for each input of the stage
    state: Sequence[Place]
    given: Sequence[Place]
    flags: Sequence[Expression]
    # If set, the lanes also keep state elements times `factor`, which then leaves `given`. See formula/absorbing.py.
    absorbed: Absorbed | None = None
    factor: Sequence[Place] = ()

    @classmethod
    def of(cls, kernels: KernelSet, loop: Loop, field: FieldType) -> "_Round":
        call = loop.body[0]
        kernel = kernels.operations.get(call.operation) if isinstance(call, Call) else None
        if len(loop.body) > 1 or not isinstance(call, Call) or not isinstance(kernel, FormulaKernel):
            raise Unfit("a round calls a function, such as an inverse or a power")
        stage, words = kernel.formula, Elements(field).words
        ports = (*stage.output_ports, *stage.input_ports)
        places: list[Place | Expression] = [
            given.array[given.index + member * words] if isinstance(given, Place) else given
            for port, given in zip(ports, call.arguments, strict=True)
            for member in range(len(port.members))
        ]
        state = [x for x in places[: len(stage.outputs)] if isinstance(x, Place)]
        inputs = places[len(stage.outputs) :]
        read = {arg for operation in stage.operations for arg in operation.args}
        read |= {position for _, position in stage.outputs}
        given = [x for k, x in enumerate(inputs) if isinstance(x, Place) and x not in state and k in read]
        if any(_moves(place, loop) for place in state):
            raise Unfit("each round writes its own entry of a list")
        if any(port.kind == "base" for port in ports):
            raise Unfit("it reads elements of both fields")
        parts = max(len(state), len(given)) * field.degree
        if parts > _MOST_ELEMENTS or len(stage.operations) > _MOST_OPERATIONS:
            raise Unfit("a round is too large")
        return cls(loop, stage, inputs, state, given, [x for x in inputs if not isinstance(x, Place)])

    @property
    def moving(self) -> list[Place]:
        """The elements of `given` that differ from round to round, as a[i] does."""
        return [place for place in self.given if _moves(place, self.loop)]

    def versions(self, widest: int) -> Iterator["_Round"]:
        """The round with a factor absorbed, if it can be, and then as written. `widest` products run side by side."""
        # The proof for a count that comes at run time forgets all that the state holds, and would lose the factor.
        absorbed = isinstance(self.loop.count, int) and absorb_factor(self._formula(len(self.flags)), widest)
        if absorbed and (factor := self.given[absorbed.factor - len(self.state)]) not in self.moving:
            yield replace(
                self, absorbed=absorbed, factor=[factor], given=[x for x in self.given if x != factor]
            )
        yield self

    def _formula(self, flags: int) -> Formula:
        """The stage as a map from (state, factor, given, flags) to (state, factor). The last `flags` are bits."""
        order = [*self.state, *self.factor, *self.given, *self.flags]

        def body(c: Composer, x: list[int]) -> list[int]:
            """What the stage is passed but never reads may be anything."""
            arguments = [x[order.index(own) if own in order else 0] for own in self.inputs]
            return [*c.call(self.stage, arguments), *x[len(self.state) :][: len(self.factor)]]

        return compose(len(order) - flags, body, flags)

    def steps(self) -> list[PackedStep]:
        size, count = len(self.state), len(self.given)
        cached, kept = self.absorbed.cached if self.absorbed else (), size + len(self.factor)
        hold = compose(kept, lambda c, x: [*x[:size], *(c.apply("mul", x[-1], x[k]) for k in cached)])
        state, given = (
            Record("state", hold, in_registers=True),
            Record("given", copying(count, range(count)), is_fixed=not self.moving),
        )
        formula = self.absorbed.formula if self.absorbed else self._formula(len(self.flags))
        operands = [state, given] if count else [state]
        release, released = copying(state.held, range(size)), copying(kept, range(size)) if cached else None
        steps = [
            PackedStep("enter", "r = the loop's state a, in lanes", hold, state, [kept]),
            PackedStep("step", "r = the state a after a round", formula, state, operands, self._formula(0)),
            PackedStep(
                "leave",
                "r = the state a, out of lanes; clears every vector register",
                release,
                size,
                [state],
                released,
            ),
        ]
        if count:
            steps.append(
                PackedStep(
                    "fix", "r = the elements a that a round reads, in lanes", given.hold, given, [count]
                )
            )
        return steps

    def statements(self, packed: PackedKernels, f: Elements) -> Iterator[Statement]:
        """Elements pass to and from lanes through arrays in which they lie side by side."""

        def copies(pairs: Iterable[tuple[Place, Place]]) -> list[Statement]:
            return [f.copy([target], [source]) for target, source in pairs]

        entering, each_round = [*self.state, *self.factor], list[Statement]()
        state, gathered = packed.record("lanes", "state"), f.record("gathered", len(entering))
        given = [packed.record("given", "given")] if self.given else []
        if given:
            operands = f.record("operands", len(self.given))
            pairs, fix = [*zip(operands, self.given, strict=True)], packed.call("fix", given[0], operands[0])
            yield from copies(pair for pair in pairs if pair[1] not in self.moving)
            if self.moving:
                each_round = [*copies(pair for pair in pairs if pair[1] in self.moving), fix]
            else:
                yield fix
        yield from copies(zip(gathered, entering, strict=True))
        yield packed.call("enter", state, gathered[0])
        yield replace(self.loop, body=(*each_round, packed.call("step", state, state, *given, *self.flags)))
        yield packed.call("leave", gathered[0], state)
        yield from copies(zip(self.state, gathered, strict=False))


def _moves(place: Place, loop: Loop) -> bool:
    return any(counter is loop.counter for _, counter in place.index.terms)
