"""Runs a parsed script's statements on symbols: resolves names, unrolls loops, inlines procedures and scripts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ecgen.formula.graph import Constant
from ecgen.script.builder import ONLY_A_COUNT, NodeBuilder
from ecgen.script.doubts import find_doubts
from ecgen.script.evaluator import Evaluator, Include, listed
from ecgen.script.exact import MODULUS
from ecgen.script.limits import MAX_INCLUSION_DEPTH
from ecgen.script.model import Identity, Script, ScriptSetting
from ecgen.script.nodes import Node
from ecgen.script.preconditions import Preconditions
from ecgen.script.repetition import repeat_statements
from ecgen.script.scope import Scope
from ecgen.script.signature import find_inputs, find_outputs, find_strays
from ecgen.script.source import Location
from ecgen.script.syntax import (
    Assignment,
    CheckStatement,
    CounterRange,
    Expression,
    IfStatement,
    LoopStatement,
    ParsedScript,
    Procedure,
    Result,
    Statement,
)
from ecgen.script.values import (
    Closure,
    Items,
    Names,
    ProcedureCall,
    Undetermined,
    Value,
    Values,
    leaves,
    size_of,
)


def interpret(
    name: str,
    program: ParsedScript,
    defines: Mapping[str, Constant],
    setting: ScriptSetting,
    include: Include,
    bound: Mapping[str, Node] | None = None,
) -> Script:
    """Runs the script. `bound` has the constants that a calling script binds, which override the `defines`."""
    start = program.source.at(0)
    constants = {key: Node("const", start, value=value) for key, value in defines.items()} | dict(bound or {})

    def with_counts(counts: Mapping[str, int]) -> Script:
        return _ScriptInterpreter(program, constants, counts, setting, include).run(name)

    return replace(with_counts({}), with_counts=with_counts)


class _ScriptInterpreter:
    def __init__(
        self,
        program: ParsedScript,
        constants: Mapping[str, Node],
        counts: Mapping[str, int],
        setting: ScriptSetting,
        include: Include,
    ) -> None:
        self.program = program
        self.build = NodeBuilder(setting, any(port.name == MODULUS for _, port in program.inputs or ()))
        self.scope = Scope(program, constants, counts, self.build)
        self.evaluator = Evaluator(self.scope, self.call, include)
        self.preconditions = Preconditions(self.scope)
        self.checks: list[Identity] = []
        self.assumed: list[tuple[Expression, Names]] = []  # each with the names as they were at its line
        self.calls: list[Procedure] = []

    def run(self, name: str) -> Script:
        scope = self.scope
        self.execute(self.program.statements)
        output_ports, outputs = find_outputs(scope)
        input_ports, inputs = find_inputs(scope, outputs)
        if not scope.counts:  # a rereading with fixed counts skips these checks, which the first one passed
            self.build.refuse_meaningless(outputs.values())
            doubts = find_doubts(scope, (output_ports, input_ports), outputs, self.checks)
            if not self.build.setting.has_role and (doubt := next(doubts, None)):
                location, message = doubt
                raise location.error(message)
        assumptions = []
        for expression, known in self.assumed:
            # An assumption may stand above the definitions that it speaks of; a name then has its first value.
            self.build.budget.work(len(scope.first) // 32, expression.location)
            scope.current = {**scope.first, **known}
            assumptions += self.identities(expression)
            self.preconditions.note_relation(expression)
        return Script(
            name=name,
            source=self.program.source,
            language=self.program.language,
            setting=self.build.setting,
            nodes=tuple(self.build.nodes),
            loops=tuple(self.build.loops),
            inputs=inputs,
            outputs=outputs,
            ports=(output_ports, input_ports),
            checks=tuple(self.checks),
            assumptions=tuple(assumptions),
            preconditions=tuple(self.preconditions.stated),
            included=tuple(self.evaluator.included),
            used_defines=frozenset(scope.used_bound),
            assigned=frozenset(scope.assigned),
            strays=find_strays(scope),
            steps=self.build.budget.steps,
        )

    def identities(self, expression: Expression, relations: Sequence[Identity] = ()) -> list[Identity]:
        """What a check or an assumption says is zero: one identity, or one for each element of a list."""
        at, was_checking = expression.location, self.scope.is_checking
        self.scope.is_checking = True
        values = self.evaluator.values(expression)
        self.scope.is_checking = was_checking
        self.build.budget.spend(sum(value.size for value in values if isinstance(value, Items)), at)
        nodes = [node for value in values for node in leaves(value, "the list", at)]
        self.build.refuse_counts(nodes, at)
        return [Identity(node, expression, tuple(relations)) for node in nodes]

    def execute(self, statements: Sequence[Statement]) -> None:
        scope, frame = self.scope, self.scope.frame
        for statement in statements:
            match statement:
                case _ if frame and frame.has_returned:
                    return
                case Assignment():
                    self.assign(statement)
                case LoopStatement():
                    self.loop(statement)
                case IfStatement():
                    taken = (
                        body for test, body in statement.branches if not test or self.evaluator.holds(test)
                    )
                    self.execute(next(taken, ()))
                case Procedure():
                    self.build.budget.work(2, statement.location)
                    scope.assign(statement.name, (), Closure(statement, frame), statement.location)
                case Result() if frame:
                    frame.result = self.evaluator.values(statement.value)
                    frame.has_returned = statement.returns
                case CheckStatement(assumed=True):
                    self.build.budget.work(len(scope.current) // 4, statement.value.location)
                    self.assumed.append((statement.value, dict(scope.current)))
                case CheckStatement():
                    relations = [
                        identity for text in statement.relations for identity in self.identities(text)
                    ]
                    self.checks += self.identities(statement.value, relations)
                    for relation in statement.relations:
                        self.preconditions.note_relation(relation)

    def assign(self, statement: Assignment) -> None:
        start = len(self.build.nodes)
        results = self.evaluator.exactly(len(statement.targets), statement.value)
        places = [[self.evaluator.index(index) for index in target.indices] for target in statement.targets]
        self.preconditions.note_assignment(statement, results)
        for target, indices, result in zip(statement.targets, places, results, strict=True):
            name, at = target.name.text, self.scope.at(target.name)
            is_new = start < len(self.build.nodes)
            self.build.budget.work(1 + size_of(result) // 4 if is_new else 1, at)
            if is_new:
                self.label(result, name + "".join(f"[{index}]" for index in indices), start)
            was_defined = self.scope.definitions.get(name)
            self.scope.assign(name, indices, result, at)
            if self.scope.definitions.get(name) is not was_defined:
                self.preconditions.note_definition(statement)
        if self.scope.frame:
            self.scope.frame.result = results

    def label(self, value: Value | Undetermined, name: str, start: int) -> None:
        """Names what a statement has computed, for the comments in the code."""
        nodes = self.build.nodes
        if isinstance(value, Items):
            for index, item in value.entries.items():
                self.label(item, f"{name}[{index}]", start)
        elif isinstance(value, int) and value >= start and nodes[value].kind not in ("symbol", "const"):
            nodes[value] = replace(nodes[value], name=name)

    def loop(self, loop: LoopStatement) -> None:
        scope, at = self.scope, loop.location
        if (count := self.count_of(loop)) is not None:
            self.counted_loop(loop, count)
            return
        values = self.evaluator.rounds(loop.values, at)
        for value in self.evaluator.unrolled(values, at):
            with scope.counting(loop.counter, value):
                self.execute(loop.body)
        if loop.counter and isinstance(values, range):
            # As in Maple, the counter ends one step past its last value.
            scope.store(loop.counter.text, self.build.mark_adjustable(self.build.number(values.stop, at)), at)

    def count_of(self, loop: LoopStatement) -> int | None:
        """The node of n, if the loop is `to n do` and n is an input declared `::count`, known only at run time."""
        values = loop.values
        if not self.scope.declared or not isinstance(values, CounterRange) or len(values.last.steps) > 1:
            return None
        if not values.last.names or values.last.steps[0].action != "name":
            return None
        count = self.scope.read(values.last.names[0], values.last.location)
        is_plain = all(part is None or part.text == "1" for part in (values.first, values.step))
        return count if isinstance(count, int) and count in self.build.counts and is_plain else None

    def counted_loop(self, loop: LoopStatement, count: int) -> None:
        """Runs a loop whose number of rounds is an input, so that one round must stand for all."""
        scope, frame, budget = self.scope, self.scope.frame, self.build.budget
        if budget.open_loops >= MAX_INCLUSION_DEPTH:
            raise loop.location.error(f"loops are nested more than {MAX_INCLUSION_DEPTH} deep")
        name, known_checks = self.build.nodes[count].name, len(self.checks)
        counter = Undetermined(f"this counter would run up to {name}, but {name} {ONLY_A_COUNT.format(name)}")

        def run_body() -> None:
            del self.checks[known_checks:]  # of the first run
            budget.spend(1, loop.location)
            with scope.counting(loop.counter, counter):
                self.execute(loop.body)
            if frame and frame.has_returned:
                raise loop.location.error("a loop with a count runs all its rounds, so it cannot `return`")

        if loop.counter:
            scope.store(loop.counter.text, counter, loop.location)
        budget.open_loops += 1
        repeat_statements(scope, count, loop.location, run_body)
        budget.open_loops -= 1
        if loop.counter:
            scope.store(loop.counter.text, counter, loop.location)
        if frame:
            frame.result = None

    def call(self, closure: Closure, args: Sequence[Value], location: Location) -> Values:
        procedure = closure.procedure
        names = [token.text for token in procedure.parameters]
        if len(args) != len(names):
            raise location.error(f"{procedure.name} takes {listed(names, 'argument')}, not {len(args)}")
        if procedure in self.calls:
            raise location.error(
                f"recursion is not supported: {procedure.name} calls itself; write a `for` loop"
            )
        if len(self.calls) >= MAX_INCLUSION_DEPTH:
            raise location.error(f"procedures call one another more than {MAX_INCLUSION_DEPTH} deep")
        self.build.budget.spend(1, location)
        frame = ProcedureCall(procedure, closure.frame, dict(zip(names, args, strict=True)))
        caller, self.scope.frame = self.scope.frame, frame
        self.calls.append(procedure)
        self.execute(procedure.body)
        self.calls.pop()
        self.scope.frame = caller
        if frame.result is None:
            raise location.error(f"{procedure.name} gives no value; end it with an expression")
        return frame.result
